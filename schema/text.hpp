// Wording shared by messages to users.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "schema/units.hpp"

namespace gridfold {

[[nodiscard]] std::string format_bytes(double bytes);         // "812 B", "3.4 kB", "12 MB"; powers of 1,000.
[[nodiscard]] std::string format_duration(Duration span);     // "0.4 ms", "36 ms", "2.5 s", "3 min 20 s".
[[nodiscard]] std::string format_count(std::uint64_t count);  // "365,561".
[[nodiscard]] std::string counted(std::uint64_t count, std::string_view noun);  // "1 row", "2,000 rows".
[[nodiscard]] std::string format_list(std::span<const std::string> names);  // "a, b and c"; a long one is cut short.
[[nodiscard]] std::string quoted_name(std::string_view name);               // As SQL has it.

// "did you mean X?" where one of `known` is a slip of the keys away from `name`, else "the <plural> are A, B and C".
[[nodiscard]] std::string suggest(std::string_view name, std::span<const std::string> known, std::string_view plural);

}  // namespace gridfold
