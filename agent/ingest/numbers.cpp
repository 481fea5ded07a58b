#include "agent/ingest/numbers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "agent/ingest/names.hpp"
#include "schema/letter_case.hpp"

namespace gridfold {
namespace {

constexpr std::string_view kDigits = "0123456789";
constexpr std::size_t kExactDigits = 15;  // A double holds every whole number this long.
constexpr std::size_t kMaxUnitBytes = 6;

bool take(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of(kDigits));
  text.remove_prefix(digits.size());
  return digits;
}

bool take_thousands_mark(std::string_view& text, DecimalMark mark) {
  return take(text, mark == DecimalMark::point ? "," : ".") || take(text, " ") || take(text, "'") ||
         take(text, "\u00A0") || take(text, "\u202F");
}

}  // namespace

std::optional<double> parse_number(std::string_view text, DecimalMark mark) {
  double value = 0;
  if (parse_plain_number(text, mark, value)) return value;

  const bool negative = !take(text, "+") && (take(text, "-") || take(text, "\u2212"));
  std::string plain(take_digits(text));
  if (!plain.empty() && plain.size() <= 3 && plain[0] != '0') {
    while (take_thousands_mark(text, mark)) {
      const std::string_view group = take_digits(text);
      if (group.size() != 3) return std::nullopt;
      plain += group;
    }
  }
  const bool whole = text.empty();
  if (take(text, mark == DecimalMark::point ? "." : ",")) (plain += '.') += take_digits(text);
  if (plain.empty() || (!text.empty() && text[0] != 'e' && text[0] != 'E')) return std::nullopt;
  plain += text;

  const char* const end = plain.data() + plain.size();
  const auto [stop, error] = std::from_chars(plain.data(), end, value);
  if (error != std::errc() || stop != end) return std::nullopt;
  if (whole && plain.size() > kExactDigits && !plain.ends_with(fmt::format("{:.0f}", value))) return std::nullopt;
  return negative && value != 0 ? -value : value;
}

std::optional<double> parse_machine_number(std::string_view text) {
  if (double value = 0; parse_plain_number(text, DecimalMark::point, value)) return value;
  return text.find_first_not_of("0123456789.eE+-") == text.npos ? parse_number(text, DecimalMark::point) : std::nullopt;
}

double as_decimal(float number) {
  std::array<char, 32> digits{};
  double value = 0;
  std::from_chars(digits.data(), std::to_chars(digits.begin(), digits.end(), number, std::chars_format::scientific).ptr,
                  value);
  return value;
}

bool is_all_digits(std::string_view text) { return !text.empty() && text.find_first_not_of(kDigits) == text.npos; }

bool is_missing_mark(std::string_view text) {
  return text.empty() ||
         (text.size() <= 4 && is_among(lower_case(text), "- -- ? na n/a n.a. #n/a nan null none nil \\n"));
}

std::optional<bool> parse_boolean(std::string_view text) {
  const std::string word = text.size() <= 5 ? lower_case(text) : "";
  return word == "true" || word == "false" ? std::optional(word == "true") : std::nullopt;
}

Quantity split_unit(std::string_view text) {
  const std::string_view sign = text.substr(0, text.starts_with('-') ? 1 : 0);
  for (const std::string_view symbol : {"$", "€", "£", "¥", "%"}) {
    std::string_view rest = text.substr(sign.size());
    if (take(rest, symbol)) return {std::string(sign).append(rest.substr(rest.starts_with(' ') ? 1 : 0)), symbol};
    if (text.ends_with(symbol) && text.find(' ') == text.npos) {
      return {std::string(text.substr(0, text.size() - symbol.size())), symbol};
    }
  }
  const std::size_t space = text.rfind(' ');
  if (space == text.npos) return {};
  const std::string_view unit = text.substr(space + 1);
  if (unit.empty() || unit.size() > kMaxUnitBytes || is_all_digits(unit.substr(0, 1))) return {};
  return {std::string(text.substr(0, space)), unit};
}

}  // namespace gridfold
