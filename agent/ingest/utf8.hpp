// Checks that a file's text is UTF-8, and quotes it safely in messages.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace gridfold {

// Takes the first character off `text`, which is not empty. Negative, after taking one byte, where that is not UTF-8.
[[nodiscard]] std::int32_t take_character(std::string_view& text);

[[nodiscard]] bool is_utf8(std::string_view text);

// In quotes and cut short, with control characters and bytes that are not UTF-8 as \xNN.
[[nodiscard]] std::string shown(std::string_view text);

inline constexpr std::string_view kSaveAsUtf8 = "is not UTF-8; name the file's encoding, as in --encoding windows-1252";

}  // namespace gridfold
