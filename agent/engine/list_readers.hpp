// The aggregates that need all of a group's values: quantiles, and any with DISTINCT.
#pragma once

#include "agent/engine/plan.hpp"
#include "agent/engine/tape.hpp"

namespace gridfold::engine {

// Is shown each group's values in turn: in order, each once with how often it occurred, and never NULL.
class ListReader {
 public:
  virtual ~ListReader() = default;
  virtual void start_group(std::int64_t total_count) = 0;
  virtual void add(const Cell& value, std::int64_t count) = 0;
  [[nodiscard]] virtual Result<> finish_group(Column& out) = 0;
};

// `call` is listed.
[[nodiscard]] std::unique_ptr<ListReader> make_list_reader(const AggregateCall& call, const Program& program);

}  // namespace gridfold::engine
