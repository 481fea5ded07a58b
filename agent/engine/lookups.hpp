// Joins the rows of a split to reference tables on their way into the first step.
// A key is looked up once for each run of rows, and the partners' columns come as runs too. No row is copied: a block
// passes once for each layer of partners, and in an outer join once more for the rows that have none.
#pragma once

#include <deque>

#include "agent/engine/lookup_table.hpp"
#include "agent/engine/segments.hpp"
#include "agent/engine/steps.hpp"

namespace gridfold::engine {

// One lookup's work on the block at hand.
class Pairing {
 public:
  Pairing(const Lookup& lookup, const LookupTable& table) : lookup_(lookup), table_(table) {}

  // Gives the most layers that a key of the block has.
  [[nodiscard]] Result<std::uint32_t> find_keys(Evaluator& block, Mask mask);

  // The rows of `mask` that have a partner in that layer; nullopt where none has.
  [[nodiscard]] std::optional<Mask> pair(std::uint32_t layer, Mask mask);

  void read(std::uint32_t column, Vector& out) const;  // Of the latest partners.

 private:
  void pair_by_range(std::uint32_t key, std::uint32_t layer, std::uint32_t begin, std::uint32_t end);
  void add_run(std::uint32_t partner, std::uint32_t end);

  const Lookup& lookup_;
  const LookupTable& table_;

  Segments segments_;
  Lanes<std::uint32_t> segment_ends_;
  std::vector<std::uint32_t> segment_keys_;
  std::uint32_t last_key_ = 0;
  std::vector<Vector> key_words_{lookup_.keys.size()};
  const Vector* probe_ = nullptr;  // As words, one a row.
  Vector probe_words_;
  Vector probe_rows_;

  std::vector<std::uint32_t> partners_;  // Of each run.
  std::vector<std::uint32_t> run_ends_;
  Lanes<std::int64_t> paired_;
};

// An Intake for a plan with lookups. `tables` has one for each, and all the arguments outlive it.
class LookupIntake final : private Source {
 public:
  LookupIntake(const Plan& plan, std::span<const LookupTable> tables, const Surroundings& surroundings);
  [[nodiscard]] Result<> consume(const Source& split, Operator& state);

 private:
  // A level has the columns of so many lookups.
  struct Level {
    std::vector<ExpressionId> filters;
    std::vector<ExpressionId> later;  // The expressions that need a further level.
    Lanes<std::int64_t> kept;
    Lanes<std::int64_t> passed;
    Lanes<std::int64_t> lonely;
  };

  [[nodiscard]] std::uint32_t rows() const override { return split_->rows(); }
  [[nodiscard]] Result<> read(std::uint32_t column, std::uint32_t first_row, Vector& out) const override;
  [[nodiscard]] Result<> descend(std::size_t depth, Mask mask, Operator& state);
  [[nodiscard]] Result<> join(std::size_t depth, Mask mask, Operator& state);

  const Plan& plan_;
  const Checkpoint& go_on_;
  Evaluator evaluator_;
  std::vector<std::uint32_t> level_ends_;
  std::vector<Level> levels_;
  std::deque<Pairing> pairings_;
  const Source* split_ = nullptr;
};

}  // namespace gridfold::engine
