#include "tools/cli/size_text.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <string>

namespace gridfold::cli {
namespace {

constexpr std::array<std::string_view, 5> kSizeUnits{"b", "kb", "mb", "gb", "tb"};
constexpr double kMaxBytes = 1e15;  // A double still counts single bytes.

}  // namespace

Result<std::uint64_t> parse_size(std::string_view text) {
  double count = 0;
  const auto parsed = std::from_chars(text.begin(), text.end(), count, std::chars_format::fixed);
  std::string name(parsed.ptr, text.end());
  for (char& letter : name) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  const auto* unit = name.empty() ? kSizeUnits.begin() : std::ranges::find(kSizeUnits, name);
  const double bytes = count * std::pow(1000, unit - kSizeUnits.begin());
  if (parsed.ec == std::errc() && unit != kSizeUnits.end() && bytes >= 0 && bytes <= kMaxBytes) {
    return static_cast<std::uint64_t>(std::round(bytes));
  }
  return fail(Errc::usage, "{} is not a size such as 800B, 50kB, 1.5MB or 2GB", text);
}

}  // namespace gridfold::cli
