#include "agent/ingest/series_limit.hpp"

#include <xxhash.h>

#include <algorithm>

#include "schema/text.hpp"

namespace gridfold {

Result<> SeriesLimit::admit(std::string_view table, std::string_view series) {
  constexpr std::uint32_t kFirstRoom = 4096;
  constexpr std::uint32_t kGrowth = 15;
  constexpr std::uint32_t kSeriesPerWord = 4;

  // A series is five bits of one word.
  const std::uint64_t hash =
      XXH3_64bits_withSeed(series.data(), series.size(), XXH3_64bits(table.data(), table.size()));
  std::uint64_t bits = 0;
  for (int shift = 0; shift < 30; shift += 6) bits |= std::uint64_t{1} << (hash >> shift & 63);
  const auto word_in = [hash](std::vector<std::uint64_t>& filter) -> std::uint64_t& {
    return filter[static_cast<std::size_t>((hash >> 32) * filter.size() >> 32)];
  };

  const std::scoped_lock lock(mutex_);
  if (std::ranges::any_of(filters_, [&](auto& filter) { return (word_in(filter) & bits) == bits; })) return {};
  if (count_ == most_) {
    return fail(Errc::limit, "there are more than {} series; keep times and counters out of the key of table {}",
                format_count(most_), table);
  }
  if (count_++ == room_) {
    const std::uint32_t more = std::min(most_ - room_, std::max(kFirstRoom, kGrowth * room_));
    filters_.emplace_back(more / kSeriesPerWord + 1);
    room_ += more;
  }
  word_in(filters_.back()) |= bits;
  return {};
}

}  // namespace gridfold
