#include "agent/store/sieve.hpp"

#include <algorithm>

namespace gridfold {

Sieve::Sieve(std::span<const Deletion> deletions, const TableSchema& table, std::string_view node) {
  const std::vector<Field> key = stored_key(table);
  for (const Deletion& deletion : deletions) {
    Rule rule{deletion.first_time, deletion.last_time};
    bool applies = rule.first_time <= rule.last_time;
    for (const auto& [column, ids] : deletion.ids) {
      const auto field = std::ranges::find(key, column, &Field::name);
      if (field != key.end()) {
        rule.ids.emplace_back(static_cast<std::size_t>(field - key.begin()), &ids);
      } else {
        applies = applies && column == kNodeColumn && ids.contains(node);
      }
    }
    if (applies) rules_.push_back(std::move(rule));
  }
}

bool Sieve::Rule::takes(std::span<const std::string_view> series) const {
  return std::ranges::all_of(ids, [series](const auto& choice) {
    return choice.first < series.size() && choice.second->contains(series[choice.first]);
  });
}

Sieve::Share Sieve::Rule::share_of(std::int64_t first, std::int64_t last) const {
  if (last < first_time || first > last_time) return Share::none;
  return first >= first_time && last <= last_time ? Share::all : Share::perhaps_some;
}

std::vector<const Sieve::Rule*> Sieve::rules_for(std::string_view series) const {
  const std::vector<std::string_view> ids = ids_of(series);
  std::vector<const Rule*> rules;
  for (const Rule& rule : rules_) {
    if (rule.takes(ids)) rules.push_back(&rule);
  }
  return rules;
}

Sieve::Share Sieve::share_of(const Extent& extent) const {
  Share most = Share::none;
  for (const Rule& rule : rules_) {
    const Share by_series = rule.ids.empty() ? Share::all : Share::perhaps_some;
    most = std::max(most, std::min(by_series, rule.share_of(extent.first_time, extent.last_time)));
  }
  return most;
}

Sieve::Share Sieve::share_of(const Runs& runs) const {
  std::optional<Share> common;
  for (std::size_t run = 0; run < runs.series.size(); ++run) {
    Share most = Share::none;
    for (const Rule* rule : rules_for(runs.series.text(run))) {
      most = std::max(most, rule->share_of(runs.first_times[run], runs.last_times[run]));
    }
    if (common && *common != most) return Share::perhaps_some;
    common = most;
  }
  return common.value_or(Share::none);
}

std::vector<std::uint32_t> Sieve::survivors(const Rows& rows) const {
  std::vector<std::uint32_t> kept;
  for (std::size_t row = 0; row < rows.size();) {
    const std::vector<const Rule*> rules = rules_for(rows.series(row));
    for (const std::size_t end = rows.run_end(row); row < end; ++row) {
      const auto takes = [time = rows.time(row)](const Rule* rule) { return rule->share_of(time, time) == Share::all; };
      if (std::ranges::none_of(rules, takes)) kept.push_back(static_cast<std::uint32_t>(row));
    }
  }
  return kept;
}

Rows rows_at(const Rows& rows, std::span<const std::uint32_t> kept, std::span<const Field> values) {
  Rows chosen(values);
  chosen.gather(rows, kept);
  return chosen;
}

}  // namespace gridfold
