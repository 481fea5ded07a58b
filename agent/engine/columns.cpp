#include "agent/engine/columns.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "agent/engine/batch_stream.hpp"
#include "agent/engine/vectors.hpp"

namespace gridfold::engine {
namespace {

template <class T>
std::vector<T> taken(const std::vector<T>& values, std::span<const std::uint32_t> rows) {
  std::vector<T> out(values.empty() ? 0 : rows.size());
  for (std::size_t i = 0; i < out.size(); ++i) out[i] = values[rows[i]];
  return out;
}

Column taken(const Column& in, std::span<const std::uint32_t> rows) {
  Column out{.type = in.type, .integers = taken(in.integers, rows), .reals = taken(in.reals, rows)};
  if (in.type == Type::text) {
    out.codes.reserve(rows.size());
    for (const std::uint32_t row : rows) append(out, in.is_null(row) ? std::string_view() : in.text(row));
  }
  out.valid = taken(in.valid, rows);
  return out;
}

template <class T>
void extend(std::vector<T>& to, const std::vector<T>& from, std::size_t begin, std::size_t end) {
  to.insert(to.end(), from.data() + begin, from.data() + end);
}

void extend(Column& to, const Column& from, std::size_t begin, std::size_t end) {
  if (from.type == Type::text || !from.valid.empty() || !to.valid.empty()) {
    for (std::size_t row = begin; row < end; ++row) append_cell(to, from, row);
  } else {
    from.type == Type::real ? extend(to.reals, from.reals, begin, end) : extend(to.integers, from.integers, begin, end);
  }
}

}  // namespace

std::vector<std::uint32_t> first_numbers(std::size_t count) {
  std::vector<std::uint32_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

Batch empty_batch(std::span<const Type> types) {
  Batch batch;
  for (const Type type : types) batch.columns.push_back({.type = type});
  return batch;
}

std::vector<Type> types_of(const Batch& batch) {
  std::vector<Type> types(batch.columns.size());
  std::ranges::transform(batch.columns, types.begin(), &Column::type);
  return types;
}

void append_cell(Column& to, const Column& from, std::size_t row) {
  if (from.is_null(row)) return append_null(to);
  if (from.type == Type::text) return append(to, from.text(row));
  from.type == Type::real ? append(to, from.reals[row]) : append(to, from.integers[row]);
}

void append_rows(Batch& to, const Batch& from, std::size_t begin, std::size_t end) {
  if (to.columns.empty()) to = empty_batch(types_of(from));
  for (std::size_t i = 0; i < from.columns.size(); ++i) extend(to.columns[i], from.columns[i], begin, end);
}

void append_values(Column& to, const Vector& from, RowNumbers ascending, Vector& scratch) {
  const Vector& in = from.type == Type::real ? as_floating(from, scratch) : from;
  std::uint32_t at = 0;
  for (const std::uint32_t row : ascending) {
    if (!in.in_runs) at = row;
    while (in.in_runs && in.ends[at] <= row) ++at;
    if (in.is_null(at)) {
      append_null(to);
    } else if (in.type == Type::text) {
      append(to, in.texts[at]);
    } else {
      in.floating ? append(to, in.reals[at]) : append(to, in.integers[at]);
    }
  }
}

std::size_t row_bytes(const Batch& batch, std::size_t row) {
  std::size_t bytes = batch.columns.size() * sizeof(double);
  for (const Column& column : batch.columns) bytes += column.type == Type::text ? column.text(row).size() : 0;
  return bytes;
}

RowNumbers take_fitting(const Batch& batch, RowNumbers& rows, std::size_t bytes) {
  const std::size_t most = std::min<std::size_t>(rows.size(), kBatchRows);
  std::size_t count = 0;
  for (std::size_t taken = 0; count < most && taken < bytes; ++count) taken += row_bytes(batch, rows[count]);
  return std::exchange(rows, rows.subspan(count)).first(count);
}

Batch take_rows(const Batch& batch, std::size_t width, std::span<const std::uint32_t> rows) {
  Batch out;
  for (const Column& column : std::span(batch.columns).first(width)) out.columns.push_back(taken(column, rows));
  return out;
}

std::uint64_t heap_bytes(const Texts& texts) {
  return texts.size() == 0 ? 0 : texts.bytes.capacity() + heap_bytes(texts.ends);
}

std::uint64_t heap_bytes(const Column& column) {
  return heap_bytes(column.integers) + heap_bytes(column.reals) + heap_bytes(column.codes) +
         heap_bytes(column.dictionary) + heap_bytes(column.valid);
}

std::uint64_t heap_bytes(const Batch& batch) {
  std::uint64_t bytes = 0;
  for (const Column& column : batch.columns) bytes += heap_bytes(column);
  return bytes;
}

}  // namespace gridfold::engine
