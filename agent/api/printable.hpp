// Makes any bytes safe to show on a terminal, or to put in JSON.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace gridfold::api {

inline constexpr std::int32_t kNotUtf8 = -1;

struct Character {
  std::int32_t code;  // kNotUtf8 for a byte that starts no valid sequence.
  std::size_t bytes;
};

[[nodiscard]] Character first_character(std::string_view text);  // `text` is not empty.

// Appends `text` with escapes such as \n, \x1b and \u202e for what could move the cursor or reorder the line, and for
// bytes that are not UTF-8. Returns the width of what it appended, in terminal cells.
std::size_t append_printable(std::string& out, std::string_view text);

// In quotes. Bytes that are not UTF-8 become U+FFFD.
void append_json_string(std::string& out, std::string_view text);

}  // namespace gridfold::api
