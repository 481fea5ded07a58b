// A query as a chain of steps. The first reads a table's splits on every node, and its state is the partial: it is a
// Grouping or a Selection. The others run where the partials meet, each on the rows of the one before.
#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "agent/columns/reference_table.hpp"
#include "agent/columns/table.hpp"
#include "agent/engine/buckets.hpp"
#include "agent/engine/program.hpp"
#include "agent/engine/sort.hpp"

namespace gridfold::engine {

struct Aggregate;
struct WindowFunction;

inline constexpr std::uint32_t kPlanVersion = 1;
inline constexpr std::uint32_t kMaxGroupKeys = 63;    // One word says which of them, and of a listed value, are NULL.
inline constexpr std::uint32_t kMaxAggregates = 200;  // Of a step. A partial has up to nine columns for each.
inline constexpr std::uint32_t kMaxSteps = 48;        // Each holds blocks of its own.
inline constexpr std::uint32_t kMaxTableReads = 16;   // Of a query. Each may be a job, and WITH can double them.
inline constexpr std::uint64_t kNoLimit = std::numeric_limits<std::int64_t>::max();
inline constexpr std::int64_t kMaxFrameRows = std::int64_t{1} << 60;  // Beyond any table, and safe to add.
inline constexpr double kMaxFilledBuckets = 10'000'000;               // For each series: a second's, for 115 days.

struct AggregateCall {
  const Aggregate* aggregate = nullptr;
  std::vector<ExpressionId> arguments;
  std::vector<ExpressionId> filters;
  bool distinct = false;  // It then has one argument, and is no quantile.

  // Whether it needs every value of its last argument, which partials then carry.
  [[nodiscard]] bool is_listed() const;
  bool operator==(const AggregateCall&) const = default;
};

// Gives the keys, then the aggregates, of each group. Without keys there is always one group.
struct Grouping {
  std::vector<ExpressionId> keys;
  std::vector<AggregateCall> aggregates;
  bool ordered = false;  // By the keys, ascending. Otherwise in no fixed order.

  [[nodiscard]] std::vector<ValueType> output_types(const Program& program) const;
};

// Sorts by `order`, and gives the first `shown` outputs of a range of the rows. In a later step, one without an order
// keeps that of its input and holds no rows.
struct Selection {
  std::vector<ExpressionId> outputs;
  std::uint32_t shown = 0;
  std::vector<SortKey> order;
  std::uint64_t offset = 0;
  std::uint64_t limit = kNoLimit;

  [[nodiscard]] std::vector<ValueType> output_types(const Program& program) const;
};

// Where a frame starts or ends: with the row's partition or peers, so many rows on, or at a value of the one key that
// orders the window.
struct FrameEdge {
  enum class Kind : std::uint8_t { partition, peers, rows, value };
  Kind kind = Kind::partition;
  std::int64_t rows = 0;
  ExpressionId value = 0;
  bool operator==(const FrameEdge&) const = default;
};

// Of a window function or else of an aggregate that is not listed.
struct WindowCall {
  const WindowFunction* function = nullptr;
  const Aggregate* aggregate = nullptr;
  std::vector<ExpressionId> arguments;
  FrameEdge start;
  FrameEdge end;

  [[nodiscard]] const Signature& signature() const;
  bool operator==(const WindowCall&) const = default;
};

// Gives `passed`, then the calls, for each row of an input that is sorted by `partition` and `order`.
struct Windowing {
  std::vector<ExpressionId> passed;
  std::vector<ExpressionId> partition;
  std::vector<SortKey> order;  // Of expressions, not outputs.
  std::vector<WindowCall> calls;

  [[nodiscard]] std::vector<ExpressionId> expressions() const;  // All that it reads, ascending.
  [[nodiscard]] std::vector<ValueType> output_types(const Program& program) const;
};

// Pairs its input's rows with those of another plan. Both are sorted by their first `keys` columns, which must be equal
// and not NULL. A pair has the left's columns, the right's, and the right row's number; the step's filters are of
// pairs.
struct Join {
  std::uint32_t keys = 0;
  std::vector<ValueType> left;
  std::vector<ValueType> right;
  bool outer = false;    // A left row that is in no pair is given with NULLs.
  bool appends = false;  // No rows pair: it gives the left ones and then the right ones, each with NULLs.

  [[nodiscard]] std::vector<ValueType> output_types(const Program& program) const;
};

// Its outputs are the keys of a series, a bucket and values, and come sorted by the first two. It adds each bucket that
// a series lacks from `begin` until just before `end`, with NULL values.
struct GapFill {
  std::vector<ExpressionId> outputs;
  std::uint32_t series_keys = 0;
  BucketWidth width;
  std::int64_t begin = 0;
  std::int64_t end = 0;

  [[nodiscard]] double buckets() const;  // About how many a series has.
  [[nodiscard]] std::vector<ValueType> output_types(const Program& program) const;
};

struct Step {
  Program program;
  std::vector<ExpressionId> filters;  // A row counts if all are true.
  std::variant<Grouping, Selection, Windowing, Join, GapFill> operation;

  [[nodiscard]] std::vector<ValueType> output_types() const;
  [[nodiscard]] bool reduces() const;  // It has a state that merges, and holds fewer rows than it takes in.
};

struct Plan;

// A join that the first step does as it reads, to a plan over a reference table. That gives the right keys, the bounds
// that there are, and any more. The first step reads those, and then the partner's number, as further columns.
struct Lookup {
  struct Bound {
    bool strict = false;
    bool open = false;  // NULL is no bound. Otherwise it lets nothing in.
  };

  std::shared_ptr<const Plan> right;
  std::vector<ExpressionId> keys;
  ExpressionId probe = 0;  // What must lie within the bounds. It is no text.
  std::optional<Bound> low;
  std::optional<Bound> high;
  std::vector<ExpressionId> conditions;  // Of pairs.
  bool outer = false;

  [[nodiscard]] bool has_range() const { return low || high; }
  [[nodiscard]] std::vector<ValueType> output_types() const;
};

// So many steps run on every node, as whole_series.hpp says.
struct WholeSeries {
  std::uint32_t steps = 0;
  std::vector<std::uint32_t> keys;    // The first step's outputs that name a series.
  std::vector<std::int64_t> roaming;  // Hashes of those, ascending.
};

struct Plan {
  std::string table;
  std::vector<Field> columns;
  std::string zone;
  std::vector<Step> steps;
  std::vector<std::string> names;  // Of the last step's outputs.

  // Further steps run on every node, as nesting.hpp says. It is set only where `can_nest` allows.
  bool nested = false;
  std::optional<WholeSeries> whole_series;  // It counts only where the plan is not nested.

  ReferencePtr reference;  // It is read in place of `table`, by the fold that finishes.
  std::vector<Lookup> lookups;

  [[nodiscard]] bool finishes_series() const { return whole_series && !nested; }
};

// The first step's columns end here: the table's, and then each lookup's.
[[nodiscard]] std::vector<std::uint32_t> lookup_level_ends(const Plan& plan);

// For each expression of the first step, how many of the lookups must come before it.
[[nodiscard]] std::vector<std::uint32_t> lookup_levels(const Plan& plan);

[[nodiscard]] bool can_nest(const Plan& plan);
[[nodiscard]] bool can_finish_series(const Plan& plan, const WholeSeries& series);
[[nodiscard]] std::size_t steps_on_nodes(const Plan& plan);

// How many rows away its calls read at most; nullopt where that is too far for nesting.
[[nodiscard]] std::optional<std::uint32_t> bounded_reach(const Windowing& windowing, const Program& program);

// A plan, and for each of its joins in turn, the query that gives the right side.
struct QueryPlan {
  Plan plan;
  std::vector<QueryPlan> right_sides;
};

// It only names the version of each reference table that has a name, since every node has their rows.
[[nodiscard]] Bytes encode_plan(const Plan& plan);

// The plan with those rows, as it must be to be decoded; empty where it names none. Errc::unknown_name where `held`
// lacks a version.
[[nodiscard]] Result<Bytes> attach_references(ByteView plan, const ReferenceTables& held);

// Checks every index, type and limit, so that running the plan is safe whoever made it.
[[nodiscard]] Result<Plan> decode_plan(ByteView bytes);

// What the first step's filters say about the columns that it reads.
[[nodiscard]] std::vector<ColumnRange> scan_ranges(const Plan& plan);

// Where the first step keeps only its first rows: the columns that lead their order, as long as NULLs come last.
[[nodiscard]] std::vector<std::string> ranked_columns(const Plan& plan);

}  // namespace gridfold::engine
