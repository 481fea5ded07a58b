#include "agent/store/split_format.hpp"

#include <sodium.h>
#include <xxhash.h>

#include <algorithm>
#include <cassert>
#include <charconv>
#include <cmath>
#include <cstring>

#include "agent/columns/codec.hpp"
#include "agent/columns/simd.hpp"
#include "schema/limits.hpp"
#include "schema/manifest_generated.h"
#include "schema/wire.hpp"

namespace gridfold {
namespace {

template <class Parts>
SplitName blake2b(const Parts& parts) {
  [[maybe_unused]] static const int kReady = sodium_init();  // Chooses the code that is fastest on this processor.
  SplitName hash{};
  crypto_generichash_state state;
  crypto_generichash_init(&state, nullptr, 0, hash.size());
  for (const auto& part : parts) crypto_generichash_update(&state, part.data(), part.size());
  crypto_generichash_final(&state, hash.data(), hash.size());
  return hash;
}

// In format 1 a manifest had no hash of the blobs, and its name was this.
bool has_format_1_name(ByteView manifest, ByteView name) {
  XXH128_canonical_t hash;
  XXH128_canonicalFromHash(&hash, XXH3_128bits(manifest.data(), manifest.size()));
  return std::ranges::equal(hash.digest, name);
}

void give_name(EncodedSplit& split, wire::ManifestT& manifest) {
  const SplitName blobs_hash = blake2b(split.blobs);
  manifest.blobs_hash.assign(blobs_hash.begin(), blobs_hash.end());
  split.manifest = pack(manifest);
  split.name = name_of(split.manifest);
}

// The column has a row that is not NULL.
template <class ValueAt>
auto bounds_of(const Column& column, ValueAt value_at) {
  std::size_t row = 0;
  while (column.is_null(row)) ++row;
  auto low = value_at(row);
  auto high = low;
  const std::uint8_t* const valid = column.valid.empty() ? nullptr : column.valid.data();
  for (const std::size_t end = column.size(); row < end; ++row) {
    if (valid != nullptr && valid[row] == 0) continue;
    low = std::min(low, value_at(row));
    high = std::max(high, value_at(row));
  }
  return std::pair(low, high);
}

// Of a column with no NULL and at least kRealLanes rows, several rows at a time.
GRIDFOLD_KERNEL void set_full_real_bounds(std::span<const double> values, wire::ManifestColumnT& entry) {
  Reals low;
  std::memcpy(&low, values.data(), sizeof low);
  Reals high = low;
  auto unordered = low < high;
  for (std::size_t row = 0; row < values.size(); row += kRealLanes) {
    Reals some;
    std::memcpy(&some, values.data() + std::min(row, values.size() - kRealLanes), sizeof some);
    low = some < low ? some : low;
    high = some > high ? some : high;
    unordered |= ~(some >= low);
  }
  entry.bounded = (unordered[0] | unordered[1] | unordered[2] | unordered[3]) == 0;
  entry.low_real = std::min({low[0], low[1], low[2], low[3]});
  entry.high_real = std::max({high[0], high[1], high[2], high[3]});
}

void set_text_bounds(const Column& column, wire::ManifestColumnT& entry) {
  std::vector<std::uint8_t> used(column.dictionary.size());
  for (std::size_t row = 0; row < column.codes.size(); ++row) {
    if (!column.is_null(row)) used[column.codes[row]] = 1;
  }
  const Column entries{.type = Type::text, .codes = std::vector<std::uint32_t>(used.size()), .valid = used};
  const auto [low, high] = bounds_of(entries, [&column](std::size_t code) { return column.dictionary[code]; });
  entry.bounded = low.size() <= kMaxIdBytes && high.size() <= kMaxIdBytes;  // Manifests stay small.
  if (entry.bounded) std::tie(entry.low_text, entry.high_text) = std::pair(low, high);
}

void set_bounds(const Column& column, wire::ManifestColumnT& entry) {
  if (column.type == Type::text) {
    set_text_bounds(column, entry);
  } else if (column.type == Type::real && column.valid.empty() && column.size() >= kRealLanes) {
    set_full_real_bounds(column.reals, entry);
  } else if (column.type == Type::real) {
    entry.bounded = std::ranges::none_of(column.reals, [](double value) { return std::isnan(value); });
    std::tie(entry.low_real, entry.high_real) = bounds_of(column, [&](std::size_t row) { return column.reals[row]; });
  } else {
    entry.bounded = true;
    std::tie(entry.low_integer, entry.high_integer) =
        bounds_of(column, [&](std::size_t row) { return column.integers[row]; });
  }
}

Column key_column(const Rows& rows, std::size_t part, Type type) {
  Column column{.type = type};
  for (std::size_t begin = 0, end = 0; begin < rows.size(); begin = end) {
    end = rows.run_end(begin);
    const std::string_view id = ids_of(rows.series(begin)).at(part);
    if (type == Type::text) {
      append(column, id);
      column.codes.resize(end, column.codes.back());
    } else {
      assert(is_numeric_id(id));
      std::int64_t number = 0;
      std::from_chars(id.begin(), id.end(), number);
      column.integers.resize(end, number);
    }
  }
  return column;
}

Bytes encode_runs(const Rows& rows) {
  Column series{.type = Type::text};
  Column first{.type = Type::timestamp};
  Column last{.type = Type::timestamp};
  for (std::size_t begin = 0, end = 0; begin < rows.size(); begin = end) {
    end = rows.run_end(begin);
    append(series, rows.series(begin));
    append(first, rows.time(begin));
    append(last, rows.time(end - 1));
  }
  wire::SplitRunsT runs;
  runs.series = encode_column(series);
  runs.first_times = encode_column(first);
  runs.last_times = encode_column(last);
  return pack(runs);
}

// A bound of another type than the split's column, as after a key became VARCHAR, rules nothing out.
template <class Stored, class Value>
bool overlaps(const ColumnRange& range, Value low, Value high) {
  const Stored* least = range.low ? std::get_if<Stored>(&*range.low) : nullptr;
  const Stored* most = range.high ? std::get_if<Stored>(&*range.high) : nullptr;
  return !(least != nullptr && high < *least) && !(most != nullptr && *most < low);
}

}  // namespace

SplitName name_of(ByteView manifest) { return blake2b(std::array{manifest}); }

Extent extent_of(const Rows& sorted) {
  Extent extent{std::string(sorted.series(0)), std::string(sorted.series(sorted.size() - 1))};
  const auto [first, last] = std::ranges::minmax(sorted.columns[Rows::kTime].integers);
  extent.first_time = first;
  extent.last_time = last;
  return extent;
}

bool BlobRef::matches(ByteView blob) const { return XXH3_64bits(blob.data(), blob.size()) == checksum; }

Result<Manifest> Manifest::open(ByteView bytes, ByteView name) {
  SplitName hash = name_of(bytes);
  const bool is_old = !std::ranges::equal(hash, name);
  if (is_old && !has_format_1_name(bytes, name)) return fail(Errc::corrupt, "its manifest fails its checksum");
  GRIDFOLD_ASSIGN(const auto* manifest, verified<wire::Manifest>(bytes, "its manifest"));
  // Such a name can be forged, so it must not vouch for any blobs.
  if (is_old && manifest->blobs_hash() != nullptr) return fail(Errc::corrupt, "its manifest has another's name");
  std::ranges::copy(name, hash.begin());
  const bool has_columns = manifest->columns() != nullptr && manifest->columns()->size() <= kMaxColumns;
  if (!has_columns || manifest->rows() == 0 || manifest->rows() > kMaxSplitRows) {
    return fail(Errc::corrupt, "its manifest describes no split");
  }
  return Manifest(manifest, hash);
}

std::uint32_t Manifest::rows() const { return manifest_->rows(); }

BlobRef Manifest::blob(std::string_view column) const {
  std::uint16_t index = 0;
  for (const wire::ManifestColumn* entry : *manifest_->columns()) {
    if (flatbuffers::GetStringView(entry->name()) == column) {
      return {entry->checksum(), entry->bytes(), index, static_cast<Type>(entry->type())};
    }
    ++index;
  }
  return {};
}

BlobRef Manifest::runs() const {
  return {manifest_->runs_checksum(), manifest_->runs_bytes(),
          static_cast<std::uint16_t>(manifest_->columns()->size())};
}

std::vector<BlobRef> Manifest::blobs() const {
  std::vector<BlobRef> refs;
  for (const wire::ManifestColumn* entry : *manifest_->columns()) {
    refs.push_back({entry->checksum(), entry->bytes(), static_cast<std::uint16_t>(refs.size())});
  }
  refs.push_back(runs());
  return refs;
}

bool Manifest::vouches_for(std::span<const Bytes> blobs) const {
  const auto* hash = manifest_->blobs_hash();
  return hash != nullptr && std::ranges::equal(ByteView(hash->data(), hash->size()), blake2b(blobs));
}

Extent Manifest::extent() const {
  return {flatbuffers::GetString(manifest_->first_series()), flatbuffers::GetString(manifest_->last_series()),
          manifest_->first_time(), manifest_->last_time()};
}

ColumnRange Manifest::bounds(const std::string& column) const {
  const BlobRef ref = blob(column);
  const wire::ManifestColumn* entry = ref.bytes > 0 ? manifest_->columns()->Get(ref.index) : nullptr;
  if (entry == nullptr || !entry->bounded()) return {column};
  if (ref.type == Type::real) return {column, entry->low_real(), entry->high_real()};
  if (ref.type != Type::text) return {column, entry->low_integer(), entry->high_integer()};
  return {column, flatbuffers::GetString(entry->low_text()), flatbuffers::GetString(entry->high_text())};
}

bool Manifest::may_hold(const ColumnRange& range) const {
  const BlobRef ref = blob(range.column);
  if (ref.bytes == 0) return false;
  const wire::ManifestColumn& entry = *manifest_->columns()->Get(ref.index);
  if (!entry.bounded()) return true;
  if (ref.type == Type::real) return overlaps<double>(range, entry.low_real(), entry.high_real());
  if (ref.type != Type::text) return overlaps<std::int64_t>(range, entry.low_integer(), entry.high_integer());
  return overlaps<std::string>(range, flatbuffers::GetStringView(entry.low_text()),
                               flatbuffers::GetStringView(entry.high_text()));
}

Field time_field(const TableSchema& schema) {
  if (schema.kind == TableKind::text) return {std::string(kLineNumberColumn), Type::integer};
  return {std::string(kTimeColumn), Type::timestamp};
}

EncodedSplit encode_split(const Rows& rows, const TableSchema& schema) {
  EncodedSplit split{.extent = extent_of(rows), .rows = static_cast<std::uint32_t>(rows.size())};
  wire::ManifestT manifest;
  manifest.rows = split.rows;
  const auto add = [&](const std::string& name, const Column& column) {
    if (!column.valid.empty() && std::ranges::find(column.valid, 1) == column.valid.end()) return;
    const Bytes& blob = split.blobs.emplace_back(encode_column(column));
    wire::ManifestColumnT& entry = manifest.columns.emplace_back();
    entry.name = name;
    entry.type = static_cast<wire::ColumnType>(column.type);
    entry.bytes = static_cast<std::uint32_t>(blob.size());
    entry.checksum = XXH3_64bits(blob.data(), blob.size());
    set_bounds(column, entry);
    split.bytes += blob.size();
  };

  const Field time = time_field(schema);
  add(time.name, {.type = time.type, .integers = rows.columns[Rows::kTime].integers});
  const std::vector<Field> key = stored_key(schema);
  for (std::size_t i = 0; i < key.size(); ++i) add(key[i].name, key_column(rows, i, key[i].type));

  // By name, so that the split's name does not depend on the order in which a file had its columns.
  std::vector<std::pair<std::string, std::size_t>> values;
  for (const Field& field : schema.values) values.emplace_back(field.name, Rows::kFirstValue + values.size());
  std::ranges::sort(values);
  for (const auto& [name, index] : values) add(name, rows.columns[index]);

  const Bytes& runs = split.blobs.emplace_back(encode_runs(rows));
  manifest.runs_bytes = static_cast<std::uint32_t>(runs.size());
  manifest.runs_checksum = XXH3_64bits(runs.data(), runs.size());
  split.bytes += runs.size();
  manifest.first_series = split.extent.first_series;
  manifest.last_series = split.extent.last_series;
  manifest.first_time = split.extent.first_time;
  manifest.last_time = split.extent.last_time;
  give_name(split, manifest);
  return split;
}

Result<EncodedSplit> in_current_format(EncodedSplit split) {
  GRIDFOLD_ASSIGN(auto manifest, unpack<wire::ManifestT>(split.manifest, "its manifest"));
  if (manifest.blobs_hash.empty()) give_name(split, manifest);
  return split;
}

Column ids_as_text(const Column& ids) {
  Column texts{.type = Type::text};
  for (std::size_t row = 0; row < ids.integers.size(); ++row) {
    if (row == 0 || ids.integers[row] != ids.integers[row - 1]) {
      texts.dictionary.push_back(std::to_string(ids.integers[row]));
    }
    texts.codes.push_back(static_cast<std::uint32_t>(texts.dictionary.size() - 1));
  }
  return texts;
}

}  // namespace gridfold
