#include "agent/engine/source.hpp"

#include <algorithm>

#include "agent/columns/decimal.hpp"
#include "agent/engine/value.hpp"
#include "agent/engine/vectors.hpp"
#include "schema/limits.hpp"

namespace gridfold::engine {
namespace {

constexpr std::uint64_t kMaxOpenTextBytes = 4 * std::uint64_t{kMaxInflatedBytes};  // Of all columns of one split.

void read_runs_of_text(const Column& column, std::uint32_t first_row, std::uint32_t rows, Vector& out) {
  out.reset({.type = Type::text, .in_runs = true, .nullable = !column.valid.empty()});
  const std::uint32_t* codes = column.codes.data() + first_row;
  for (std::uint32_t begin = 0, end = 0; begin < rows; begin = end) {
    const bool null = column.is_null(first_row + begin);
    for (++end; end < rows && codes[end] == codes[begin] && column.is_null(first_row + end) == null;) ++end;
    out.valid.write()[out.size] = !null;
    out.texts.write()[out.size] = null ? std::string_view() : column.text(first_row + begin);
    out.ends.write()[out.size++] = end;
  }
}

}  // namespace

void set_constant(const Constant& constant, Type type, std::uint32_t rows, Vector& out) {
  out.reset({.type = type, .size = 1, .in_runs = true, .nullable = constant.null});
  *out.ends.write(1) = rows;
  *out.valid.write(1) = !constant.null;
  *out.texts.write(1) = constant.text;
  *out.reals.write(1) = constant.real();
  const auto decimal = type == Type::real ? shortest_decimal(constant.real()) : Decimal{constant.bits, 0};
  out.floating = !decimal;
  if (!decimal) return;
  *out.integers.write(1) = decimal->digits;
  out.scale = decimal->scale;
  out.bounds = {decimal->digits, decimal->digits};
}

Result<SplitSource> SplitSource::open(const Split& split, std::span<const Field> fields) {
  if (split.rows > kMaxSplitRows || split.columns.size() != fields.size()) {
    return fail(Errc::corrupt, "a split does not have the columns that the query reads");
  }
  SplitSource source;
  source.rows_ = split.rows;
  source.fields_ = fields;
  source.readers_.resize(fields.size());
  std::uint64_t text_bytes = 0;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (split.columns[i].empty()) continue;
    GRIDFOLD_ASSIGN(auto reader, ColumnReader::open(split.columns[i]));
    text_bytes += reader.text_bytes() + reader.text_runs() * 3 * sizeof(std::uint32_t);
    if (text_bytes > kMaxOpenTextBytes) return fail(Errc::limit, "a split holds too much text: select fewer columns");
    if (reader.type() != fields[i].type || reader.rows() != split.rows) {
      return fail(Errc::corrupt, "a split's column {} is not the {} that the query reads", fields[i].name,
                  sql_name(fields[i].type));
    }
    source.readers_[i] = std::move(reader);
  }
  return source;
}

Result<> SplitSource::read(std::uint32_t column, std::uint32_t first_row, Vector& out) const {
  static const Constant null{.null = true};
  if (const auto& reader = readers_[column]) return reader->read(first_row, out);
  set_constant(null, fields_[column].type, block_rows(first_row), out);
  return {};
}

Result<> BatchSource::read(std::uint32_t column, std::uint32_t first_row, Vector& out) const {
  read_rows(batch_.columns[column], first_row, block_rows(first_row), out);
  return {};
}

void read_rows(const Column& in, std::uint32_t first_row, std::uint32_t rows, Vector& out) {
  if (in.type == Type::text) return read_runs_of_text(in, first_row, rows, out);
  out.reset({.type = in.type, .size = rows, .nullable = !in.valid.empty(), .floating = in.type == Type::real});
  if (out.nullable) std::copy_n(&in.valid[first_row], rows, out.valid.write());
  if (out.floating) {
    std::copy_n(&in.reals[first_row], rows, out.reals.write());
  } else {
    std::copy_n(&in.integers[first_row], rows, out.integers.write());
    out.bounds = measure(out.integers.read(), rows);
  }
}

}  // namespace gridfold::engine
