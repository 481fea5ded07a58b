#include "agent/api/url.hpp"

#include <algorithm>
#include <charconv>

namespace gridfold::api {
namespace {

Result<std::string> percent_decoded(std::string_view text) {
  std::string decoded;
  for (std::size_t at = 0; at < text.size(); ++at) {
    auto byte = static_cast<std::uint8_t>(text[at] == '+' ? ' ' : text[at]);
    if (byte == '%') {
      const std::string_view digits = text.substr(at + 1, 2);
      if (std::from_chars(digits.data(), digits.data() + digits.size(), byte, 16).ptr - digits.data() != 2) {
        return fail(Errc::usage, "{} has a bad % escape; write a percent sign as %25", text);
      }
      at += 2;
    }
    decoded += static_cast<char>(byte);
  }
  return decoded;
}

// Removes and returns what stands before `separator`, or else all.
std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

}  // namespace

Result<std::vector<UrlParameter>> parse_query(std::string_view query) {
  std::vector<UrlParameter> parameters;
  while (!query.empty()) {
    std::string_view pair = take_until(query, '&');
    const std::string_view name = take_until(pair, '=');
    GRIDFOLD_ASSIGN(std::string value, percent_decoded(pair));
    parameters.push_back({std::string(name), std::move(value)});
  }
  return parameters;
}

std::string parameter_of(std::string_view url, std::string_view name) {
  for (take_until(url, '?'); !url.empty();) {
    std::string_view pair = take_until(url, '&');
    if (take_until(pair, '=') == name) return percent_decoded(pair).value_or("");
  }
  return "";
}

std::string percent_encoded(std::string_view text) {
  std::string encoded;
  for (const char letter : text) {
    const bool plain = (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
                       (letter >= '0' && letter <= '9') || letter == '-' || letter == '_' || letter == '.';
    encoded += plain ? std::string(1, letter) : fmt::format("%{:02X}", static_cast<std::uint8_t>(letter));
  }
  return encoded;
}

}  // namespace gridfold::api
