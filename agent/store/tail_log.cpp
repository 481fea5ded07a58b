#include "agent/store/tail_log.hpp"

#include <flatbuffers/base.h>

#include <algorithm>
#include <cstring>

namespace gridfold {
namespace {

using BatchLength = std::uint32_t;  // Before each batch, with the low byte first.

constexpr std::uint32_t kMaxLogBatches = 128;            // Each is a split to every query.
constexpr std::uint32_t kMaxBatchBytes = kLogBytes / 8;  // A larger write pays for a split of its own.

}  // namespace

TailLog decode_log(const LogEntry& log, ByteView used) {
  TailLog decoded;
  SplitEntry lost{
      .name = log.name, .rows = log.rows, .bytes = log.bytes, .extent = any_series(log.first_time, log.last_time)};
  while (used.size() >= sizeof(BatchLength)) {
    BatchLength length = 0;
    std::memcpy(&length, used.data(), sizeof length);
    used = used.subspan(sizeof length);
    const ByteView packed = used.first(std::min<std::size_t>(flatbuffers::EndianScalar(length), used.size()));
    used = used.subspan(packed.size());
    Result<EncodedSplit> batch = unpack_split(Bytes(packed.begin(), packed.end()));  // A copy is aligned.
    if (!batch || batch->rows > lost.rows) continue;
    mix_into(lost.name, batch->name);
    lost.rows -= batch->rows;
    lost.bytes -= batch->bytes;
    decoded.batches.push_back(std::move(*batch));
  }
  if (lost.rows > 0) decoded.lost = std::move(lost);
  return decoded;
}

bool is_full(const LogEntry& log, std::size_t split_rows) {
  return log.batches >= kMaxLogBatches || log.end > kLogBytes - kMaxBatchBytes || log.rows >= split_rows / 4 * 3;
}

bool has_room(const LogEntry& log, const EncodedSplit& batch) {
  return batch.bytes < kMaxBatchBytes && log.end + sizeof(BatchLength) + pack_split(batch).size() <= kLogBytes;
}

Bytes append_batch(LogEntry& log, const EncodedSplit& batch) {
  Bytes bytes = pack_split(batch);
  const BatchLength length = flatbuffers::EndianScalar(static_cast<BatchLength>(bytes.size()));
  bytes.insert(bytes.begin(), sizeof length, 0);
  std::memcpy(bytes.data(), &length, sizeof length);

  const Extent& extent = batch.extent;
  log.first_time = log.batches == 0 ? extent.first_time : std::min(log.first_time, extent.first_time);
  log.last_time = log.batches == 0 ? extent.last_time : std::max(log.last_time, extent.last_time);
  log.end += static_cast<std::uint32_t>(bytes.size());
  mix_into(log.name, batch.name);
  log.batches += 1;
  log.rows += batch.rows;
  log.bytes += batch.bytes;
  return bytes;
}

}  // namespace gridfold
