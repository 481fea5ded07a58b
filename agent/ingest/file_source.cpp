#include "agent/ingest/file_source.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <memory>

#include "agent/ingest/byte_sources.hpp"
#include "schema/letter_case.hpp"

namespace gridfold {
namespace {

std::optional<std::filesystem::path> sibling(std::filesystem::path file, const char* lower, const char* upper) {
  for (const char* extension : {lower, upper}) {
    if (std::error_code ignored; std::filesystem::exists(file.replace_extension(extension), ignored)) return file;
  }
  return std::nullopt;
}

Result<std::size_t> read_stream(int descriptor, AwaitInput await, std::span<char> into) {
  if (await != nullptr) GRIDFOLD_TRY(await(descriptor));
  const ssize_t count = TEMP_FAILURE_RETRY(::read(descriptor, into.data(), into.size()));
  if (count < 0) return fail_errno("cannot read it");
  return static_cast<std::size_t>(count);
}

Result<ByteSource> open_stream(const std::filesystem::path& file, AwaitInput await) {
  const int descriptor = ::open(file.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (descriptor < 0) return fail_errno("cannot read " + file.string());
  const std::shared_ptr<void> closer(nullptr, [descriptor](void*) { ::close(descriptor); });
  return [descriptor, await, closer](std::span<char> into) { return read_stream(descriptor, await, into); };
}

bool is_comtrade_config(const std::filesystem::path& file) { return lower_case(file.extension().string()) == ".cfg"; }

}  // namespace

std::optional<std::filesystem::path> comtrade_data_of(const std::filesystem::path& file) {
  return is_comtrade_config(file) ? sibling(file, ".dat", ".DAT") : std::nullopt;
}

std::optional<std::filesystem::path> comtrade_config_of(const std::filesystem::path& file) {
  return lower_case(file.extension().string()) == ".dat" ? sibling(file, ".cfg", ".CFG") : std::nullopt;
}

Result<ByteSource> open_for_import(const std::filesystem::path& file, AwaitInput await) {
  if (const auto config = comtrade_config_of(file))
    return fail(Errc::usage, "{} is the data of a COMTRADE record; name {} instead", file.string(), config->string());
  GRIDFOLD_ASSIGN(ByteSource source, open_stream(file, await));
  if (!is_comtrade_config(file)) return source;
  const std::optional<std::filesystem::path> data_file = comtrade_data_of(file);
  if (!data_file) return fail(Errc::bad_input, "{} needs the record's .dat file beside it", file.string());
  GRIDFOLD_ASSIGN(ByteSource data, open_stream(*data_file, await));
  return joined(joined(source_of("--- file type: CFG ---\n"), std::move(source)),
                joined(source_of("\n--- file type: DAT ---\n"), std::move(data)));
}

ByteSource standard_input(AwaitInput await) {
  return [await](std::span<char> into) { return read_stream(STDIN_FILENO, await, into); };
}

}  // namespace gridfold
