#include "agent/store/table_entry.hpp"

#include <xxhash.h>

#include <algorithm>

#include "schema/manifest_generated.h"
#include "schema/wire.hpp"

namespace gridfold {
namespace {

constexpr std::size_t kSealBytes = sizeof(XXH64_canonical_t);

std::array<std::uint8_t, kSealBytes> seal_of(ByteView bytes) {
  XXH64_canonical_t hash;
  XXH64_canonicalFromHash(&hash, XXH3_64bits(bytes.data(), bytes.size()));
  return std::to_array(hash.digest);
}

}  // namespace

std::uint64_t digest_of(SplitId split, std::int64_t first_time, std::int64_t last_time) {
  using flatbuffers::EndianScalar;
  const std::array numbers{EndianScalar(raw(split)), EndianScalar(first_time), EndianScalar(last_time)};
  return XXH3_64bits(numbers.data(), sizeof numbers);
}

Bytes encode_entry(const TableEntry& entry) {
  wire::TableRecordT record;
  record.id = raw(entry.id);
  record.schema = encode_schema(entry.table.schema);
  record.rows = entry.table.rows;
  record.bytes = entry.table.bytes;
  record.written_at = entry.table.written_at;
  record.revision = entry.revision;
  record.deletions = entry.deletions;
  record.digest = entry.digest;
  const LogEntry& log = entry.log;
  record.log =
      std::make_unique<wire::LogUse>(log.row, log.end, log.batches, log.rows, log.bytes, log.first_time, log.last_time);
  record.log_name.assign(log.name.begin(), log.name.end());
  Bytes bytes = pack(record);
  const auto seal = seal_of(bytes);
  bytes.insert(bytes.end(), seal.begin(), seal.end());
  return bytes;
}

Result<TableEntry> decode_entry(ByteView bytes) {
  const ByteView packed = bytes.first(bytes.size() - std::min(bytes.size(), kSealBytes));
  if (!std::ranges::equal(seal_of(packed), bytes.subspan(packed.size()))) {
    return fail(Errc::corrupt, "a table's record fails its checksum");
  }
  GRIDFOLD_ASSIGN(const auto record, unpack<wire::TableRecordT>(packed, "a table's record"));
  GRIDFOLD_ASSIGN(TableSchema schema, decode_schema(record.schema));
  const wire::LogUse log = record.log ? *record.log : wire::LogUse();
  SplitName log_name{};
  if (record.log_name.size() == log_name.size()) std::ranges::copy(record.log_name, log_name.begin());
  return TableEntry{.id = TableId{record.id},
                    .table = {std::move(schema), record.rows, record.bytes, record.written_at},
                    .revision = record.revision,
                    .deletions = record.deletions,
                    .digest = record.digest,
                    .log = {log.row(), log.end(), log.batches(), log.rows(), log.bytes(), log.first_time(),
                            log.last_time(), log_name}};
}

}  // namespace gridfold
