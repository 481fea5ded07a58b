// `factor`: a number's prime factors, by trial division. An example of a job with one round and no table: the owner
// makes the tasks, and idle nodes borrow them.
#include <array>
#include <charconv>
#include <cmath>

#include "agent/engine/columns.hpp"
#include "agent/kinds/row_stage.hpp"
#include "agent/kinds/series_input.hpp"
#include "schema/examples_generated.h"
#include "schema/wire.hpp"

namespace gridfold {
namespace {

constexpr std::int64_t kDivisorsPerSplit = 1 << 22;  // Some milliseconds of work.

// A split is one row: the first divisor to try. The stage's rows are the divisors that it finds, with their quotients.
class FactorStage final : public RowStage {
 public:
  explicit FactorStage(std::int64_t number)
      : RowStage({.types = {Type::integer, Type::integer}, .discloses = Discloses::counts}), number_(number) {}

  // A little over the square root, which a double may have rounded down.
  [[nodiscard]] std::int64_t last_divisor() const { return std::llround(std::sqrt(static_cast<double>(number_))) + 1; }

  Result<> map(const Split& split, Batch& out) const override {
    GRIDFOLD_ASSIGN(const Batch range, decode_split(split, std::array{Field{"first", Type::integer}}));
    const std::int64_t first = range.rows() == 1 ? range.columns[0].integers[0] : 0;
    if (first < 1 || first > last_divisor()) return misfit_rows();
    const std::int64_t last = std::min(first + kDivisorsPerSplit - 1, last_divisor());
    for (std::int64_t divisor = first; divisor <= last; divisor += divisor < 3 ? 1 : 2) {
      if (number_ % divisor != 0) continue;
      append(out.columns[0], divisor);
      append(out.columns[1], number_ / divisor);
    }
    return {};
  }

 private:
  std::int64_t number_;
};

class DivisorRanges final : public Preparation {
 public:
  explicit DivisorRanges(std::int64_t last) : last_(last) {}

  Result<bool> finish_some(const SplitSink& sink) override {
    for (std::int64_t first = 1; first <= last_; first += kDivisorsPerSplit) {
      GRIDFOLD_TRY(sink({1, {encode_column({.type = Type::integer, .integers = {first}})}}));
    }
    return true;
  }

 private:
  std::int64_t last_;
};

Result<RoundsAnswer> find_factors(std::int64_t number, Rounds& rounds) {
  Batch factors = engine::empty_batch(std::array{Type::integer, Type::integer});
  const auto divide_out = [&](std::int64_t divisor) {
    std::int64_t power = 0;
    for (; divisor > 1 && number % divisor == 0; number /= divisor) ++power;
    if (power == 0) return;
    append(factors.columns[0], divisor);
    append(factors.columns[1], power);
  };
  bool has_run = false;  // 1 divides every number.
  GRIDFOLD_ASSIGN(const RowSource divisors, rounds.run({pack(wire::FactorPlanT{.number = number})}));
  GRIDFOLD_TRY(divisors([&](const Batch& rising) {
    has_run = true;
    for (const std::int64_t divisor : rising.columns[0].integers) divide_out(divisor);
    return Result<>();
  }));
  if (!has_run) return fail(Errc::usage, "this node runs no tasks, and so cannot make any; ask on a gateway");
  divide_out(number);
  return RoundsAnswer{{{"factor", Type::integer}, {"power", Type::integer}},
                      [factors](const BatchSink& sink) { return sink(factors); }};
}

Result<Planned> plan_factor(const PlanRequest& request) {
  const std::string_view text = request.arguments.size() == 1 ? request.arguments[0] : std::string_view();
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end() || number < 2) {
    return fail(Errc::usage, "factor takes a whole number from 2 to {}: gridfold run factor 1001", INT64_MAX);
  }
  return Planned{.zone = "UTC", .rounds = std::bind_front(find_factors, number)};
}

Result<std::unique_ptr<const Stage>> load_factor(ByteView bytes) {
  GRIDFOLD_ASSIGN(const auto plan, unpack<wire::FactorPlanT>(bytes, "a factoring's plan"));
  if (plan.number < 2) return fail(Errc::corrupt, "a factoring's plan is damaged");
  return std::make_unique<FactorStage>(plan.number);
}

Result<std::unique_ptr<Preparation>> prepare_factor(const Stage& stage, bool /*disjoint*/, MemoryBudget& /*budget*/) {
  return std::make_unique<DivisorRanges>(static_cast<const FactorStage&>(stage).last_divisor());
}

}  // namespace

const JobKind kFactorKind{.name = "factor",
                          .plan = plan_factor,
                          .load = load_factor,
                          .prepare = prepare_factor,
                          .summary = "The prime factors of a number, given in place of a table"};

}  // namespace gridfold
