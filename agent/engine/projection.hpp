// Filters a stream's rows and computes expressions of the rest, holding one batch.
#pragma once

#include <vector>

#include "agent/engine/batch_stream.hpp"
#include "agent/engine/evaluator.hpp"
#include "agent/engine/plan.hpp"

namespace gridfold::engine {

// `outputs` is not empty, and `step` and `zone` outlive it.
class BlockProjector {
 public:
  BlockProjector(const Step& step, std::vector<ExpressionId> outputs, const Zone& zone)
      : step_(step), outputs_(std::move(outputs)), evaluator_(step.program, zone) {}

  // The block that starts at `first_row`; without rows where none passes the filters.
  [[nodiscard]] Result<Batch> project(const Source& source, std::uint32_t first_row);

 private:
  const Step& step_;
  std::vector<ExpressionId> outputs_;
  Evaluator evaluator_;
  Lanes<std::int64_t> mask_;
  Vector scratch_;
};

// The same of a stream. Its batches have at most kBlockRows rows.
class Projection final : public BatchStream {
 public:
  Projection(const Step& step, std::vector<ExpressionId> outputs, StreamPtr input, const Zone& zone)
      : projector_(step, std::move(outputs), zone), input_(std::move(input)) {}

  [[nodiscard]] Result<Batch> next() override;

 private:
  BlockProjector projector_;
  StreamPtr input_;
  Batch batch_;
  BatchSource source_{batch_};
  std::uint32_t next_row_ = 0;
};

}  // namespace gridfold::engine
