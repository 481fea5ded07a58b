#include "agent/ingest/utf8.hpp"

#include <fmt/core.h>
#include <utf8proc.h>

#include <algorithm>

namespace gridfold {
namespace {

constexpr std::size_t kMaxShownBytes = 60;

}  // namespace

std::int32_t take_character(std::string_view& text) {
  utf8proc_int32_t character = -1;
  const utf8proc_ssize_t bytes = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                                  static_cast<utf8proc_ssize_t>(text.size()), &character);
  text.remove_prefix(bytes > 0 ? static_cast<std::size_t>(bytes) : 1);
  return character;
}

bool is_utf8(std::string_view text) {
  while (true) {
    text = {std::ranges::find_if(text, [](unsigned char c) { return c >= 0x80; }), text.end()};
    if (text.empty()) return true;
    if (take_character(text) < 0) return false;
  }
}

std::string shown(std::string_view text) {
  std::string out = "'";
  while (!text.empty() && out.size() <= kMaxShownBytes) {
    const char* const start = text.data();
    const std::int32_t character = take_character(text);
    const bool printable = character >= 0x20 && (character < 0x7F || character >= 0xA0);
    for (const char byte : std::string_view(start, text.data())) {
      out += printable ? std::string(1, byte) : fmt::format("\\x{:02X}", static_cast<unsigned char>(byte));
    }
  }
  return out + (text.empty() ? "'" : "...'");
}

}  // namespace gridfold
