#include "agent/engine/lookups.hpp"

#include <algorithm>

namespace gridfold::engine {

Result<std::uint32_t> Pairing::find_keys(Evaluator& block, Mask mask) {
  std::vector<const Vector*> keys;
  for (const ExpressionId id : lookup_.keys) {
    GRIDFOLD_ASSIGN(const Vector* values, block.evaluate(id, mask));
    keys.push_back(&as_words(*values, key_words_[keys.size()]));
  }
  if (lookup_.has_range()) {
    GRIDFOLD_ASSIGN(const Vector* values, block.evaluate(lookup_.probe, mask));
    probe_ = &spread(as_words(*values, probe_words_), block.rows(), probe_rows_);
  }
  segments_ = cut_segments(keys, block.rows(), segment_ends_);
  segment_keys_.clear();
  std::vector<LookupTable::KeyPart> parts(keys.size());
  std::uint32_t layers = 0;
  for (std::uint32_t segment = 0; segment < segments_.count; ++segment) {
    bool null = false;
    for (std::size_t i = 0; i < keys.size(); ++i) {
      const std::uint32_t index = index_of_row(*keys[i], segments_.begin(segment));
      null = null || keys[i]->is_null(index);
      keys[i]->type == Type::text ? void(parts[i].text = keys[i]->texts[index])
                                  : void(parts[i].word = keys[i]->integers[index]);
    }
    const std::uint32_t key = segment_keys_.emplace_back(null ? kNoPartner : table_.find(parts, last_key_));
    if (key != kNoPartner) last_key_ = key;
    layers = std::max(layers, table_.layers_of(key));
  }
  return layers;
}

void Pairing::add_run(std::uint32_t partner, std::uint32_t end) {
  if (partners_.empty() || partners_.back() != partner) {
    partners_.push_back(partner);
    run_ends_.emplace_back();
  }
  run_ends_.back() = end;
}

void Pairing::pair_by_range(std::uint32_t key, std::uint32_t layer, std::uint32_t begin, std::uint32_t end) {
  const std::int64_t* words = probe_->integers.read();
  for (std::uint32_t row = begin; row < end;) {
    if (probe_->is_null(row)) {
      add_run(kNoPartner, ++row);
      continue;
    }
    const LookupTable::Range range = table_.range_at(key, layer, words[row++]);
    if (!probe_->nullable && range.low <= probe_->bounds.low && probe_->bounds.high <= range.high) row = end;
    while (row < end && range.low <= words[row] && words[row] <= range.high && !probe_->is_null(row)) ++row;
    add_run(range.row, row);
  }
}

std::optional<Mask> Pairing::pair(std::uint32_t layer, Mask mask) {
  partners_.clear();
  run_ends_.clear();
  for (std::uint32_t segment = 0; segment < segments_.count; ++segment) {
    const std::uint32_t key = segment_keys_[segment];
    const std::uint32_t end = segments_.ends[segment];
    lookup_.has_range() ? pair_by_range(key, layer, segments_.begin(segment), end)
                        : add_run(table_.range_at(key, layer, 0).row, end);
  }
  if (std::ranges::count(partners_, kNoPartner) == 0) return mask;
  if (partners_.size() == 1) return std::nullopt;
  std::int64_t* paired = paired_.write();
  for (std::size_t run = 0, row = 0; run < partners_.size(); row = run_ends_[run++]) {
    std::fill(paired + row, paired + run_ends_[run], partners_[run] != kNoPartner ? 1 : 0);
  }
  mask = both(paired, mask, segments_.rows, paired_);
  return count_rows(mask, segments_.rows) > 0 ? std::optional(mask) : std::nullopt;
}

void Pairing::read(std::uint32_t column, Vector& out) const {
  table_.gather(column, partners_, out);
  std::ranges::copy(run_ends_, out.ends.write());
}

LookupIntake::LookupIntake(const Plan& plan, std::span<const LookupTable> tables, const Surroundings& surroundings)
    : plan_(plan),
      go_on_(surroundings.go_on),
      evaluator_(plan.steps[0].program, surroundings.zone),
      level_ends_(lookup_level_ends(plan)),
      levels_(plan.lookups.size() + 1) {
  const std::vector<std::uint32_t> needs = lookup_levels(plan);
  for (const ExpressionId filter : plan.steps[0].filters) levels_[needs[filter]].filters.push_back(filter);
  for (ExpressionId id = 0; id < needs.size(); ++id) {
    for (Level& level : std::span(levels_).first(needs[id])) level.later.push_back(id);
  }
  for (const Lookup& lookup : plan.lookups) pairings_.emplace_back(lookup, tables[pairings_.size()]);
}

Result<> LookupIntake::read(std::uint32_t column, std::uint32_t first_row, Vector& out) const {
  const auto level = static_cast<std::size_t>(std::ranges::upper_bound(level_ends_, column) - level_ends_.begin());
  if (level == 0) return split_->read(column, first_row, out);
  pairings_[level - 1].read(column - level_ends_[level - 1], out);
  return {};
}

Result<> LookupIntake::consume(const Source& split, Operator& state) {
  split_ = &split;
  for (std::uint32_t first = 0; first < split.rows(); first += kBlockRows) {
    evaluator_.start_block(*this, first);
    GRIDFOLD_TRY(descend(0, nullptr, state));
  }
  return {};
}

Result<> LookupIntake::descend(std::size_t depth, Mask mask, Operator& state) {
  GRIDFOLD_ASSIGN(const std::optional<Mask> kept, evaluator_.filter(levels_[depth].filters, mask, levels_[depth].kept));
  if (!kept) return {};
  return depth == pairings_.size() ? state.consume(evaluator_, *kept) : join(depth, *kept, state);
}

Result<> LookupIntake::join(std::size_t depth, Mask mask, Operator& state) {
  const Lookup& lookup = plan_.lookups[depth];
  Level& level = levels_[depth];
  const std::uint32_t rows = evaluator_.rows();
  const auto pair = [&](std::uint32_t layer) {
    evaluator_.forget(level.later);
    return pairings_[depth].pair(layer, mask);
  };
  std::int64_t* lonely = level.lonely.write();
  if (lookup.outer) std::copy_n(mask_or_all(mask), rows, lonely);
  GRIDFOLD_ASSIGN(const std::uint32_t layers, pairings_[depth].find_keys(evaluator_, mask));
  for (std::uint32_t layer = 0; layer < layers; ++layer) {
    if (layer > 0) GRIDFOLD_TRY(go_on_());
    const std::optional<Mask> paired = pair(layer);
    if (!paired) continue;
    GRIDFOLD_ASSIGN(const std::optional<Mask> passed, evaluator_.filter(lookup.conditions, *paired, level.passed));
    if (!passed) continue;
    const Mask matched = mask_or_all(*passed);
    for (std::uint32_t row = 0; lookup.outer && row < rows; ++row) lonely[row] &= matched[row] ^ 1;
    GRIDFOLD_TRY(descend(depth + 1, *passed, state));
  }
  if (!lookup.outer || count_rows(lonely, rows) == 0) return {};
  pair(kNoPartner);
  return descend(depth + 1, lonely, state);
}

}  // namespace gridfold::engine
