// Rows that an operator reads, a block of a column at a time.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "agent/columns/codec.hpp"
#include "agent/columns/reader.hpp"

namespace gridfold::engine {

class Source {
 public:
  virtual ~Source() = default;
  [[nodiscard]] virtual std::uint32_t rows() const = 0;

  // The block that starts at `first_row`, a multiple of kBlockRows.
  [[nodiscard]] virtual Result<> read(std::uint32_t column, std::uint32_t first_row, Vector& out) const = 0;

  [[nodiscard]] std::uint32_t block_rows(std::uint32_t first_row) const {
    return std::min(kBlockRows, rows() - first_row);
  }
};

// Decodes only the blocks that are asked for.
class SplitSource final : public Source {
 public:
  // Both outlive the source. Errc::corrupt where the split's columns are not `fields`.
  [[nodiscard]] static Result<SplitSource> open(const Split& split, std::span<const Field> fields);

  [[nodiscard]] std::uint32_t rows() const override { return rows_; }
  [[nodiscard]] Result<> read(std::uint32_t column, std::uint32_t first_row, Vector& out) const override;

 private:
  std::uint32_t rows_ = 0;
  std::span<const Field> fields_;
  std::vector<std::optional<ColumnReader>> readers_;
};

class BatchSource final : public Source {
 public:
  explicit BatchSource(const Batch& batch) : batch_(batch) {}

  [[nodiscard]] std::uint32_t rows() const override { return static_cast<std::uint32_t>(batch_.rows()); }
  [[nodiscard]] Result<> read(std::uint32_t column, std::uint32_t first_row, Vector& out) const override;

 private:
  const Batch& batch_;
};

// At most kBlockRows rows of a column. It views their text.
void read_rows(const Column& in, std::uint32_t first_row, std::uint32_t rows, Vector& out);

struct Constant;

// Makes `out` one run of `rows` rows, taking no more room than that needs. It views `constant`'s text.
void set_constant(const Constant& constant, Type type, std::uint32_t rows, Vector& out);

}  // namespace gridfold::engine
