// A node's small files, read whole and replaced whole.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "schema/result.hpp"

namespace gridfold {

inline constexpr auto kOwnerOnly = std::filesystem::perms{0600};
inline constexpr auto kWorldReadable = std::filesystem::perms{0644};

[[nodiscard]] Result<std::string> read_small_file(const std::filesystem::path& file);

[[nodiscard]] Result<> check_private(const std::filesystem::path& file);  // Fails where others may open it.

// A power cut leaves the old contents or the new; once this has returned, the new.
[[nodiscard]] Result<> replace_file(const std::filesystem::path& file, std::string_view contents,
                                    std::filesystem::perms permissions);

// Within one disk, and over any file at `to`. Once this has returned, a power cut does not undo it.
[[nodiscard]] Result<> move_file(const std::filesystem::path& from, const std::filesystem::path& to);

}  // namespace gridfold
