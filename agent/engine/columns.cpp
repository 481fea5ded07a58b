#include "agent/engine/columns.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "agent/engine/batch_stream.hpp"
#include "agent/engine/bulk_append.hpp"
#include "agent/engine/vectors.hpp"

namespace gridfold::engine {
namespace {

// `row_at` gives the rows of `from`.
template <class RowAt>
void append_picked(Column& to, const Column& from, std::size_t count, RowAt row_at) {
  const auto is_null = [&](std::size_t i) { return from.valid[row_at(i)] == 0; };
  append_stretches(to, count, !from.valid.empty(), is_null, [&](std::size_t first, std::size_t known) {
    const auto of = [&](const auto& values) {
      return [=, data = values.data()](std::size_t i) { return data[row_at(first + i)]; };
    };
    if (from.type == Type::text) return append_texts(to, from.dictionary, known, of(from.codes));
    from.type == Type::real ? append_numbers(to, known, of(from.reals)) : append_numbers(to, known, of(from.integers));
  });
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

void append_cells(Column& to, const Column& from, std::size_t begin, std::size_t end) {
  append_picked(to, from, end - begin, [begin](std::size_t i) { return begin + i; });
}

void append_rows(Batch& to, const Batch& from, std::size_t begin, std::size_t end) {
  if (to.columns.empty()) to = empty_batch(types_of(from));
  for (std::size_t i = 0; i < from.columns.size(); ++i) append_cells(to.columns[i], from.columns[i], begin, end);
}

void append_values(Column& to, const Vector& from, RowNumbers ascending, Vector& scratch) {
  const Vector& in = from.type == Type::real ? as_floating(from, scratch) : from;
  std::array<std::uint32_t, kBlockRows> runs;
  for (std::uint32_t i = 0, run = 0; in.in_runs && i < ascending.size(); ++i) {
    while (in.ends[run] <= ascending[i]) ++run;
    runs[i] = run;
  }
  const std::uint32_t* places = in.in_runs ? runs.data() : ascending.data();
  const auto is_null = [&](std::size_t i) { return in.is_null(places[i]); };
  append_stretches(to, ascending.size(), in.nullable, is_null, [&](std::size_t first, std::size_t count) {
    const auto place = [=](std::size_t i) { return places[first + i]; };
    if (in.type == Type::text) return append_texts(to, in.texts, count, place);
    if (in.floating) return append_numbers(to, count, [&](std::size_t i) { return in.reals[place(i)]; });
    append_numbers(to, count, [&](std::size_t i) { return in.integers[place(i)]; });
  });
}

RowNumbers take_fitting(const Batch& batch, RowNumbers& rows, std::size_t bytes) {
  std::vector<const Column*> texts;
  for (const Column& column : batch.columns) {
    if (column.type == Type::text) texts.push_back(&column);
  }
  const std::size_t most = std::min<std::size_t>(rows.size(), kBatchRows);
  std::size_t count = 0;
  for (std::size_t taken = 0; count < most && taken < bytes; ++count) {
    taken += batch.columns.size() * sizeof(double);
    for (const Column* column : texts) taken += column->text(rows[count]).size();
  }
  return std::exchange(rows, rows.subspan(count)).first(count);
}

Batch take_rows(const Batch& batch, std::size_t width, std::span<const std::uint32_t> rows) {
  Batch out;
  for (const Column& column : std::span(batch.columns).first(width)) {
    append_picked(out.columns.emplace_back(Column{.type = column.type}), column, rows.size(),
                  [numbers = rows.data()](std::size_t i) { return numbers[i]; });
  }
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
