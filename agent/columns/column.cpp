#include "agent/columns/column.hpp"

#include <algorithm>
#include <array>
#include <numeric>

namespace gridfold {

std::string_view sql_name(Type type) {
  constexpr std::array kNames{"BOOLEAN", "BIGINT", "DOUBLE", "TIMESTAMP", "VARCHAR"};
  return kNames.at(static_cast<std::size_t>(type));
}

std::vector<std::uint32_t> ranks_of(const Texts& entries) {
  std::vector<std::uint32_t> order(entries.size());
  std::iota(order.begin(), order.end(), 0U);
  const auto text_of = [&](std::uint32_t entry) { return entries[entry]; };
  if (!std::ranges::is_sorted(order, {}, text_of)) std::ranges::stable_sort(order, {}, text_of);
  std::vector<std::uint32_t> ranks(entries.size());
  for (std::size_t i = 1; i < order.size(); ++i) {
    ranks[order[i]] = ranks[order[i - 1]] + (entries[order[i]] != entries[order[i - 1]] ? 1 : 0);
  }
  return ranks;
}

}  // namespace gridfold
