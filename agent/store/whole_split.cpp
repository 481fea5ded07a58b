// Reading a whole split back: from one piece, and into rows.
#include <algorithm>

#include "agent/columns/codec.hpp"
#include "agent/store/split_format.hpp"
#include "schema/limits.hpp"
#include "schema/manifest_generated.h"
#include "schema/wire.hpp"

namespace gridfold {
namespace {

bool are_ids(const Column& column) {
  for (std::size_t i = 0; i < column.dictionary.size(); ++i) {
    if (column.dictionary[i].size() > kMaxIdBytes) return false;
  }
  return column.valid.empty();
}

}  // namespace

Column series_from(std::span<const Column> key, std::size_t rows) {
  Column series{.type = Type::text};
  series.codes.reserve(rows);
  for (std::size_t row = 0; row < rows; ++row) {
    const auto changes = [row](const Column& ids) { return ids.codes[row] != ids.codes[row - 1]; };
    if (row == 0 || std::ranges::any_of(key, changes)) {
      std::string text;
      for (const Column& ids : key) append_id(text, ids.text(row));
      append(series, text);
    } else {
      series.codes.push_back(series.codes.back());
    }
  }
  return series;
}

void EncodedSplit::take_totals(const Manifest& own) {
  extent = own.extent();
  rows = own.rows();
  bytes = 0;
  for (const BlobRef& ref : own.blobs()) bytes += ref.bytes;
}

Result<Runs> decode_runs(ByteView blob) {
  GRIDFOLD_ASSIGN(const auto encoded, unpack<wire::SplitRunsT>(blob, "a split's list of series"));
  GRIDFOLD_ASSIGN(Column series, decode_column(encoded.series));
  GRIDFOLD_ASSIGN(Column first, decode_column(encoded.first_times));
  GRIDFOLD_ASSIGN(Column last, decode_column(encoded.last_times));
  const std::size_t count = series.codes.size();
  if (count == 0 || !series.valid.empty() || first.integers.size() != count || last.integers.size() != count) {
    return fail(Errc::corrupt, "a split's list of series is damaged");
  }
  return Runs{std::move(series), std::move(first.integers), std::move(last.integers)};
}

Result<Rows> rows_of(const EncodedSplit& split, const TableSchema& schema) {
  GRIDFOLD_ASSIGN(const Manifest manifest, Manifest::open(split.manifest, split.name));
  std::vector<Field> fields = stored_key(schema);
  const std::size_t key_size = fields.size();
  fields.push_back(time_field(schema));
  fields.insert(fields.end(), schema.values.begin(), schema.values.end());

  std::vector<Column> columns;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    Column& column = columns.emplace_back(Column{.type = fields[i].type});
    const BlobRef ref = manifest.blob(fields[i].name);
    if (ref.bytes > 0) {
      GRIDFOLD_ASSIGN(column, decode_column(split.blobs.at(ref.index)));
    } else if (i > key_size) {
      append_null(column, split.rows);
    }
    if (i < key_size && column.type == Type::integer) column = ids_as_text(column);
    const bool fits = i < key_size ? column.type == Type::text && are_ids(column) : column.type == fields[i].type;
    if (!fits || column.size() != split.rows) return fail(Errc::corrupt, "a column does not fit its table");
  }
  Rows rows;
  rows.columns[Rows::kSeries] = series_from(std::span(columns).first(key_size), split.rows);
  rows.columns[Rows::kTime].integers = std::move(columns[key_size].integers);
  rows.columns[Rows::kOrigin].integers.assign(split.rows, Rows::kStored);
  for (Column& column : std::span(columns).subspan(key_size + 1)) rows.columns.push_back(std::move(column));
  return rows;
}

Bytes pack_split(const EncodedSplit& split) {
  wire::WholeSplitT whole;
  whole.name.assign(split.name.begin(), split.name.end());
  whole.manifest = split.manifest;
  for (const Bytes& blob : split.blobs) whole.blobs.insert(whole.blobs.end(), blob.begin(), blob.end());
  return pack(whole);
}

Result<EncodedSplit> unpack_split(ByteView packed) {
  GRIDFOLD_ASSIGN(auto whole, unpack<wire::WholeSplitT>(packed, "a split"));
  EncodedSplit split{.manifest = std::move(whole.manifest)};
  GRIDFOLD_ASSIGN(const Manifest manifest, Manifest::open(split.manifest, whole.name));
  std::ranges::copy(whole.name, split.name.begin());
  split.take_totals(manifest);
  if (split.bytes != whole.blobs.size() || split.bytes > kMaxSplitBytes) {
    return fail(Errc::corrupt, "a split has the wrong size");
  }
  ByteView rest = whole.blobs;
  for (const BlobRef& ref : manifest.blobs()) {
    const ByteView blob = rest.first(ref.bytes);
    if (!ref.matches(blob)) return fail(Errc::corrupt, "a column fails its checksum");
    split.blobs.emplace_back(blob.begin(), blob.end());
    rest = rest.subspan(blob.size());
  }
  return split;
}

}  // namespace gridfold
