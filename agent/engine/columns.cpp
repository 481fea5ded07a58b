#include "agent/engine/columns.hpp"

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

}  // namespace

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

}  // namespace gridfold::engine
