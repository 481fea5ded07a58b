#include "schema/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "schema/letter_case.hpp"

namespace gridfold {
namespace {

constexpr std::size_t kMaxListedNames = 12;
constexpr std::size_t kMinBegunLetters = 3;  // Fewer may begin a name by chance.

// Letters added, dropped, changed, or swapped with their neighbour.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), std::size_t{0});
  std::vector<std::size_t> above = row;
  for (std::size_t i = 1; i <= a.size(); ++i) {
    const std::vector<std::size_t> two_above = std::exchange(above, row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({above[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1), above[j] + 1, row[j - 1] + 1});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        row[j] = std::min(row[j], two_above[j - 2] + 1);
    }
  }
  return row.back();
}

std::string with_unit(double value, std::string_view unit) {
  return fmt::format("{:.{}f} {}", value, value < 9.95 ? 1 : 0, unit);
}

}  // namespace

std::string format_bytes(double bytes) {
  if (bytes < 999.5) return fmt::format("{:.0f} B", bytes);
  constexpr std::array kUnits{"kB", "MB", "GB", "TB"};
  std::size_t unit = 0;
  for (bytes /= 1000; bytes >= 999.5 && unit + 1 < kUnits.size(); ++unit) bytes /= 1000;
  return with_unit(bytes, kUnits[unit]);
}

std::string format_duration(Duration span) {
  const double seconds = to_seconds(span);
  if (seconds < 0.9995) return with_unit(seconds * 1000, "ms");
  if (seconds < 120) return with_unit(seconds, "s");
  const auto whole = std::chrono::round<std::chrono::seconds>(span).count();
  const auto two_units = [](auto large, std::string_view large_unit, auto small, std::string_view small_unit) {
    return fmt::format("{} {}", large, large_unit) + (small != 0 ? fmt::format(" {} {}", small, small_unit) : "");
  };
  return whole < 3600 ? two_units(whole / 60, "min", whole % 60, "s")
                      : two_units(whole / 3600, "h", whole / 60 % 60, "min");
}

std::string format_count(std::uint64_t count) {
  if (count < 1000) return std::to_string(count);
  return fmt::format("{},{:03}", format_count(count / 1000), count % 1000);
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", format_count(count), noun, count == 1 ? "" : "s");
}

std::string format_list(std::span<const std::string> names) {
  const std::size_t shown = std::min(names.size(), kMaxListedNames);
  std::string list;
  for (std::size_t i = 0; i < shown; ++i) {
    if (i > 0) list += i + 1 == names.size() ? " and " : ", ";
    list += names[i];
  }
  if (shown < names.size()) list += fmt::format(" and {} more", names.size() - shown);
  return list;
}

std::string quoted_name(std::string_view name) {
  std::string quoted = "\"";
  for (const char letter : name) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

std::string suggest(std::string_view name, std::span<const std::string> known, std::string_view plural) {
  if (known.empty()) return fmt::format("there are no {} yet", plural);
  const auto distance = [name](const std::string& candidate) {
    return edit_distance(lower_case(name), lower_case(candidate));
  };
  const std::string& nearest = *std::ranges::min_element(known, {}, distance);
  const std::size_t least = distance(nearest);
  const bool stands_out = std::ranges::count(known, least, distance) <= 2;  // n9 is no nearer to n1 than to n2 or n3.
  if (stands_out && least <= std::min<std::size_t>(2, name.size() / 2)) return fmt::format("did you mean {}?", nearest);
  const auto is_begun = [name](const std::string& candidate) { return candidate.starts_with(name); };
  if (name.size() >= kMinBegunLetters && std::ranges::count_if(known, is_begun) == 1) {
    return fmt::format("did you mean {}?", *std::ranges::find_if(known, is_begun));
  }
  return fmt::format("the {} are {}", plural, format_list(known));
}

}  // namespace gridfold
