// Copies the query's expressions into the program of one step, so that it has only what the step computes.
#pragma once

#include <functional>
#include <map>
#include <optional>

#include "agent/sql/terms.hpp"

namespace gridfold::sql {

class StepBuilder {
 public:
  // The step's column for an expression, or nullopt if the step must compute it. A slot has to be one.
  using Inputs = std::function<std::optional<std::uint32_t>(ExpressionId id)>;

  StepBuilder(const engine::Program& from, Inputs inputs) : from_(from), inputs_(std::move(inputs)) {}

  // After a failure they give ids that mean nothing, and `finish` tells.
  [[nodiscard]] ExpressionId copy(ExpressionId id);
  [[nodiscard]] Ids copy(Ids ids);
  [[nodiscard]] std::vector<engine::SortKey> copy(std::vector<engine::SortKey> order);
  [[nodiscard]] engine::AggregateCall copy(engine::AggregateCall call);
  [[nodiscard]] engine::WindowCall copy(engine::WindowCall call);
  void copy_in_place(engine::Lookup& lookup);

  [[nodiscard]] Result<engine::Step> finish(decltype(engine::Step::operation) operation, const Ids& filters) &&;

 private:
  [[nodiscard]] Result<ExpressionId> copy_anew(ExpressionId id);

  const engine::Program& from_;
  Inputs inputs_;
  engine::Program program_;
  std::map<ExpressionId, ExpressionId> copied_;
  Result<> status_;
};

}  // namespace gridfold::sql
