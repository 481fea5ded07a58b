// Opens files on this machine for an import.
#pragma once

#include <filesystem>
#include <optional>

#include "agent/ingest/import_request.hpp"

namespace gridfold {

// The .dat beside a COMTRADE .cfg or the .cfg beside a .dat, in either letter case; nullopt where there is none.
[[nodiscard]] std::optional<std::filesystem::path> comtrade_data_of(const std::filesystem::path& file);
[[nodiscard]] std::optional<std::filesystem::path> comtrade_config_of(const std::filesystem::path& file);

// Asked before each read of a descriptor, which it may wait for. A pipe needs one.
using AwaitInput = Result<> (*)(int descriptor);

// A .cfg comes with its .dat, as one record in COMTRADE's single-file form.
[[nodiscard]] Result<ByteSource> open_for_import(const std::filesystem::path& file, AwaitInput await = nullptr);
[[nodiscard]] ByteSource standard_input(AwaitInput await);

}  // namespace gridfold
