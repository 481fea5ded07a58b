#include "coordinator/trust/deletion_log.hpp"

#include <algorithm>

namespace gridfold {
namespace {

constexpr std::uint64_t kMaxUnheardDeletions = 16;  // By which an operator's record may lag behind the coordinator's.
constexpr std::size_t kMaxRecordedDeletionBytes = 4 * kMaxDeletionBytes;  // With the names of the nodes that missed it.

}  // namespace

std::uint64_t next_deletion(const Record& record) {
  const auto genuine = std::find_if(record.deletions.rbegin(), record.deletions.rend(), [&record](const auto& entry) {
    return is_genuine_deletion(entry.first, entry.second, record);
  });
  const std::uint64_t last = genuine == record.deletions.rend() ? 0 : genuine->first;
  return std::max(last, epoch_of(record.stamp.term) << 32U) + 1;
}

bool may_be_next_deletion(std::uint64_t number, const Record& record) {
  const std::uint64_t next = next_deletion(record);
  return number >= next && number - next <= kMaxUnheardDeletions;
}

Result<std::optional<Change>> log_deletion(const Bytes& signed_order, const Trust& trust) {
  const Record& record = trust.record();
  GRIDFOLD_ASSIGN(const Order order, trust.authorised(signed_order, Order::Kind::deletion));
  GRIDFOLD_ASSIGN(const Deletion deletion, decode_deletion(order.brief));
  if (order.brief.size() > kMaxRecordedDeletionBytes) return fail(Errc::limit, "a deletion is too long to record");
  if (record.deletions.contains(order.number) && record.deletions.at(order.number) == signed_order) return std::nullopt;
  if (order.number != next_deletion(record)) return fail(Errc::conflict, "another deletion was recorded meanwhile");

  Change change;
  change.put.deletions[order.number] = signed_order;
  if (deletion.drops) change.forgotten_tables = {deletion.table};
  std::size_t bytes = signed_order.size();
  for (auto entry = record.deletions.rbegin(); entry != record.deletions.rend(); ++entry) {
    bytes += entry->second.size();
    if (bytes > kMaxDeletionLogBytes) change.forgotten_deletions.push_back(entry->first);
  }
  return change;
}

Result<Deletion> read_deletion(ByteView signed_order) {
  return read_order(signed_order).and_then([](const Order& order) { return decode_deletion(order.brief); });
}

bool is_genuine_deletion(std::uint64_t number, ByteView signed_order, const Record& record) {
  const Result<Order> order = genuine_order(signed_order, Order::Kind::deletion, record);
  return order && order->number == number;
}

}  // namespace gridfold
