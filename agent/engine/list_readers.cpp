#include "agent/engine/list_readers.hpp"

#include <algorithm>
#include <cmath>

#include "agent/engine/row_feeder.hpp"

namespace gridfold::engine {
namespace {

class DistinctReader final : public ListReader {
 public:
  explicit DistinctReader(const Aggregate& aggregate) : state_(aggregate.make()) { state_->resize(1); }

  void start_group(std::int64_t /*total_count*/) override { state_->clear(0); }
  void add(const Cell& value, std::int64_t /*count*/) override { feeder_.feed(*state_, 0, {&value, 1}); }
  Result<> finish_group(Column& out) override { return state_->finish(std::array{0U}, out); }

 private:
  std::unique_ptr<Accumulator> state_;
  RowFeeder feeder_;
};

// Picks the value at a position, or where that is no whole number, one between the two on either side.
class QuantileReader final : public ListReader {
 public:
  QuantileReader(const Aggregate& aggregate, double fraction) : aggregate_(aggregate), fraction_(fraction) {}

  void start_group(std::int64_t total_count) override {
    position_ = aggregate_.position(fraction_, static_cast<double>(total_count));
    passed_ = 0;
    picked_ = {};
  }

  void add(const Cell& value, std::int64_t count) override {
    const double first = std::exchange(passed_, passed_ + static_cast<double>(count));
    if (first >= position_ + 1 || passed_ <= std::floor(position_)) return;
    picked_.type = value.column->type;
    value.append_to(picked_);
  }

  Result<> finish_group(Column& out) override {
    if (picked_.reals.size() == 2) {
      const double share = position_ - std::floor(position_);
      append(out, picked_.reals[0] * (1 - share) + picked_.reals[1] * share);
    } else {
      picked_.size() == 0 ? append_null(out) : append_cell(out, picked_, 0);
    }
    return {};
  }

 private:
  const Aggregate& aggregate_;
  double fraction_;
  double position_ = 0;
  double passed_ = 0;
  Column picked_;
};

double continuous_position(double fraction, double count) { return fraction * (count - 1); }

// The first value that has the fraction of all at or below it. 0.07 of 100 must be 7, which as doubles it is not.
double discrete_position(double fraction, double count) {
  return std::max(std::ceil(fraction * count * (1 - 0x1p-50)), 1.0) - 1;
}

}  // namespace

std::unique_ptr<ListReader> make_list_reader(const AggregateCall& call, const Program& program) {
  if (call.distinct) return std::make_unique<DistinctReader>(*call.aggregate);
  return std::make_unique<QuantileReader>(*call.aggregate, program[call.arguments[0]].constant.real());
}

std::vector<Aggregate> quantile_aggregates() {
  using enum ValueType;
  return {
      {.signature = {"$quantile_cont", {real, real}, real, 1}, .position = continuous_position},
      {.signature = {"$quantile_disc", {real, any}, any, 1}, .position = discrete_position},
  };
}

}  // namespace gridfold::engine
