// Streams of bytes made from other streams. Each owns what it is given, and reports a fault when it is read.
#pragma once

#include <string>
#include <string_view>

#include "agent/ingest/import_request.hpp"

namespace gridfold {

[[nodiscard]] ByteSource source_of(std::string bytes);
[[nodiscard]] ByteSource joined(ByteSource first, ByteSource second);

[[nodiscard]] bool is_gzip(std::string_view start);
[[nodiscard]] ByteSource gunzipped(ByteSource source);

// As UTF-8, from an encoding that iconv knows.
[[nodiscard]] ByteSource recoded(ByteSource source, const std::string& encoding);

// All the bytes, or the first `most`.
[[nodiscard]] Result<std::string> read_up_to(const ByteSource& source, std::size_t most);

struct PeekedFile {
  std::string start;  // Enough to tell its format by.
  ByteSource whole;
};
[[nodiscard]] Result<PeekedFile> peek(ByteSource source);

// A user's file, unpacked and as UTF-8. `source` outlives it.
[[nodiscard]] Result<PeekedFile> unwrapped(const ByteSource& source, const std::string& encoding);

}  // namespace gridfold
