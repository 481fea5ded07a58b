#include "agent/node/jobs/census.hpp"

#include <xxhash.h>

#include <algorithm>

#include "schema/census_generated.h"
#include "schema/wire.hpp"

namespace gridfold {

Result<> CensusTaker::Table::add(const SeriesSpan& span) {
  const std::uint64_t hash = XXH3_64bits(span.series.data(), span.series.size());
  const auto [entry, is_new] = series.try_emplace(hash, Times{span.first_time, span.last_time});
  Times& times = entry->second;
  if (is_new) digest += hash;
  if (span.first_time <= times.last) times.filled_in = version.readings;
  times.first = std::min(times.first, span.first_time);
  times.last = std::max(times.last, span.last_time);
  overflowed = series.size() > kMaxCensusSeries;
  return overflowed ? fail(Errc::limit, "too many series for a census") : Result<>();
}

Result<> CensusTaker::update(Table& table, const std::string& name) {
  GRIDFOLD_ASSIGN(const std::shared_ptr<const Snapshot> snapshot, store_.pin({.table = name}));
  if (snapshot->version().lineage != table.version.lineage) table = {};
  table.version = snapshot->version();
  if (table.overflowed) return {};
  return snapshot->for_each_unseen_span(table.seen, [&table](const SeriesSpan& span) { return table.add(span); });
}

Bytes CensusTaker::take(const wire::BriefT& brief, const TableVersion& pinned) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(tables_, [this](const auto& entry) { return !store_.table(entry.first); });
  if (!pinned.is_held()) return {};
  Table& table = tables_[brief.census_of];
  if (!table.version.includes(pinned) && !update(table, brief.census_of)) {
    table = table.overflowed ? Table{.version = table.version, .overflowed = true} : Table{};
  }
  if (table.overflowed || !table.version.includes(pinned)) return {};

  wire::CensusT census{.digest = table.digest, .count = static_cast<std::uint32_t>(table.series.size())};
  if (brief.lists_series) {
    for (const auto& [hash, times] : table.series) census.series.push_back(hash);
  }
  for (const std::uint64_t hash : brief.watched_series) {
    const auto found = table.series.find(hash);
    if (found == table.series.end()) continue;
    census.watched.emplace_back(hash, found->second.first, found->second.last, found->second.filled_in);
  }
  return pack(census);
}

}  // namespace gridfold
