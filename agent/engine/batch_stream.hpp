// Rows that are computed as they are asked for.
#pragma once

#include <memory>

#include "agent/engine/fold.hpp"

namespace gridfold::engine {

// A batch that is handed on has at most so many rows, and about so many bytes unless one row has more.
inline constexpr std::uint32_t kBatchRows = 8192;
inline constexpr std::size_t kBatchBytes = 512 << 10;

[[nodiscard]] inline bool is_full(const Batch& batch) {
  std::size_t text_bytes = 0;
  for (const Column& column : batch.columns) text_bytes += column.dictionary.bytes.size();
  return batch.rows() >= kBatchRows || text_bytes >= kBatchBytes;
}

class BatchStream {
 public:
  virtual ~BatchStream() = default;

  // Without rows at the end, and from then on.
  [[nodiscard]] virtual Result<Batch> next() = 0;

  [[nodiscard]] Result<> pour(const BatchSink& sink) {
    while (true) {
      GRIDFOLD_ASSIGN(const Batch batch, next());
      if (batch.rows() == 0) return {};
      GRIDFOLD_TRY(sink(batch));
    }
  }
};

// One whose batches a function makes.
class MadeStream final : public BatchStream {
 public:
  using Next = std::function<Result<Batch>()>;
  explicit MadeStream(Next next) : next_(std::move(next)) {}
  [[nodiscard]] Result<Batch> next() override { return next_(); }

 private:
  Next next_;
};

using StreamPtr = std::unique_ptr<BatchStream>;

}  // namespace gridfold::engine
