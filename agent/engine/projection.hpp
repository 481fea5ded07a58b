// Filters a stream's rows and computes expressions of the rest, holding one batch.
#pragma once

#include <vector>

#include "agent/engine/batch_stream.hpp"
#include "agent/engine/evaluator.hpp"
#include "agent/engine/plan.hpp"

namespace gridfold::engine {

// Its batches have at most kBlockRows rows. `outputs` is not empty, and `step` and `zone` outlive it.
class Projection final : public BatchStream {
 public:
  Projection(const Step& step, std::vector<ExpressionId> outputs, StreamPtr input, const Zone& zone)
      : step_(step), outputs_(std::move(outputs)), input_(std::move(input)), evaluator_(step.program, zone) {}

  [[nodiscard]] Result<Batch> next() override;

 private:
  const Step& step_;
  std::vector<ExpressionId> outputs_;
  StreamPtr input_;
  Batch batch_;
  BatchSource source_{batch_};
  std::uint32_t next_row_ = 0;
  Evaluator evaluator_;
  Lanes<std::int64_t> mask_;
  Vector scratch_;
};

}  // namespace gridfold::engine
