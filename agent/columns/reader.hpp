// Reads an encoded column block by block, leaving decimals as scaled integers and text as runs.
//
//   list of blocks = (size:varint block)...       a block of integers is as packing.hpp says
//   block of reals = kRawBits:byte integers       the doubles' bits
//                  | scale:byte integers patches:varint (row:varint double:8 bytes)...
#pragma once

#include <cstdint>
#include <vector>

#include "agent/columns/vector.hpp"
#include "schema/result.hpp"
#include "schema/units.hpp"

namespace gridfold {

namespace wire {
struct EncodedText;
}

inline constexpr std::uint8_t kRawBits = 0xFF;
inline constexpr std::uint32_t kMaxInflatedBytes = 16U << 20;  // Bounds decoding; more text is stored uncompressed.

// Every call fails with Errc::corrupt on bytes that are no column.
class ColumnReader {
 public:
  // `blob` outlives the reader.
  [[nodiscard]] static Result<ColumnReader> open(ByteView blob);

  [[nodiscard]] Type type() const { return type_; }
  [[nodiscard]] std::uint32_t rows() const { return rows_; }
  [[nodiscard]] std::size_t text_runs() const { return run_ends_.size(); }
  [[nodiscard]] std::size_t text_bytes() const { return dictionary_.bytes.size(); }

  // The block that starts at `first_row`, a multiple of kBlockRows below rows(). Its text lasts as long as the reader.
  [[nodiscard]] Result<> read(std::uint32_t first_row, Vector& out) const;

  [[nodiscard]] Result<Column> read_all() &&;

 private:
  [[nodiscard]] bool open_text(const wire::EncodedText& text);
  void read_text(std::uint32_t first_row, std::uint32_t rows, Vector& out) const;
  [[nodiscard]] Column all_text() &&;

  Type type_ = Type::real;
  std::uint32_t rows_ = 0;
  std::vector<ByteView> value_blocks_;
  std::vector<ByteView> valid_blocks_;
  Texts dictionary_;  // Entry 0 is empty, and stands for NULL.
  std::vector<std::uint32_t> run_entries_;
  std::vector<std::uint32_t> run_ends_;
};

}  // namespace gridfold
