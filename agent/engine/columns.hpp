// Copies and weighs the columns that operators hold and hand on.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "agent/columns/append.hpp"
#include "agent/columns/vector.hpp"

namespace gridfold::engine {

using RowNumbers = std::span<const std::uint32_t>;

[[nodiscard]] std::vector<std::uint32_t> first_numbers(std::size_t count);

[[nodiscard]] Batch empty_batch(std::span<const Type> types);
[[nodiscard]] std::vector<Type> types_of(const Batch& batch);

// Those rows of the first `width` columns, in that order.
[[nodiscard]] Batch take_rows(const Batch& batch, std::size_t width, RowNumbers rows);

// Each appends to columns of the same types. A batch without columns first takes those of `from`.
void append_cell(Column& to, const Column& from, std::size_t row);
void append_cells(Column& to, const Column& from, std::size_t begin, std::size_t end);
void append_rows(Batch& to, const Batch& from, std::size_t begin, std::size_t end);
void append_values(Column& to, const Vector& from, RowNumbers ascending, Vector& scratch);

// Takes from the front of `rows` as many as fit a batch of `bytes`, were no text shared, and at least one.
[[nodiscard]] RowNumbers take_fitting(const Batch& batch, RowNumbers& rows, std::size_t bytes);

template <class T>
[[nodiscard]] std::uint64_t heap_bytes(const std::vector<T>& values) {
  return std::uint64_t{values.capacity()} * sizeof(T);
}
[[nodiscard]] std::uint64_t heap_bytes(const Texts& texts);
[[nodiscard]] std::uint64_t heap_bytes(const Column& column);
[[nodiscard]] std::uint64_t heap_bytes(const Batch& batch);

}  // namespace gridfold::engine
