#include "agent/api/printable.hpp"

#include <fmt/core.h>
#include <utf8proc.h>

#include <algorithm>

namespace gridfold::api {
namespace {

bool is_plain_ascii(char letter) { return letter >= ' ' && letter <= '~'; }

bool disturbs_terminal(std::int32_t code) {
  const bool breaks_or_reorders = (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
  return code == kNotUtf8 || breaks_or_reorders || utf8proc_category(code) == UTF8PROC_CATEGORY_CC;
}

std::string escape(std::int32_t code, char first_byte) {
  if (code == '\n') return "\\n";
  if (code == '\r') return "\\r";
  if (code == '\t') return "\\t";
  if (code < 0x80) return fmt::format("\\x{:02x}", static_cast<std::uint8_t>(first_byte));
  return fmt::format("\\u{:04x}", code);
}

}  // namespace

Character first_character(std::string_view text) {
  if (is_plain_ascii(text.front())) return {text.front(), 1};
  std::int32_t code = 0;
  const auto bytes = utf8proc_iterate(reinterpret_cast<const std::uint8_t*>(text.data()),
                                      static_cast<utf8proc_ssize_t>(text.size()), &code);
  return bytes > 0 ? Character{code, static_cast<std::size_t>(bytes)} : Character{kNotUtf8, 1};
}

std::size_t append_printable(std::string& out, std::string_view text) {
  auto width = static_cast<std::size_t>(std::ranges::find_if_not(text, is_plain_ascii) - text.begin());
  out += text.substr(0, width);
  for (text.remove_prefix(width); !text.empty();) {
    const Character next = first_character(text);
    if (disturbs_terminal(next.code)) {
      const std::string escaped = escape(next.code, text.front());
      out += escaped;
      width += escaped.size();
    } else {
      out += text.substr(0, next.bytes);
      width += static_cast<std::size_t>(utf8proc_charwidth(next.code));
    }
    text.remove_prefix(next.bytes);
  }
  return width;
}

void append_json_string(std::string& out, std::string_view text) {
  out += '"';
  while (!text.empty()) {
    const Character next = first_character(text);
    if (next.code == kNotUtf8) {
      out += "\\ufffd";
    } else if (next.code < ' ' || (next.code >= 0x7F && next.code < 0xA0)) {
      out += fmt::format("\\u{:04x}", next.code);
    } else {
      if (next.code == '"' || next.code == '\\') out += '\\';
      out += text.substr(0, next.bytes);
    }
    text.remove_prefix(next.bytes);
  }
  out += '"';
}

}  // namespace gridfold::api
