#include "agent/node/sources/intake.hpp"

#include <tuple>
#include <utility>

namespace gridfold {

Intake::Intake(SourceContext& source, Sender sender)
    : source_(source),
      sender_(sender),
      batch_({source.settings.zone, source.settings.node_in_key, source.settings.tags}, source.series_limit,
             std::bind_front(&Intake::find_table, this), std::bind_front(&Intake::deliver, this)) {}

Result<> Intake::add(const Datapoint& point) {
  Result<> added = batch_.add(point, point.time ? *point.time : own_stamp());
  if (!added) source_.count_rejects(added.error().message);
  return added;
}

void Intake::send() {
  batch_.send();
  std::ignore = take_outcome(false);
}

Result<> Intake::commit() {
  batch_.send();
  return take_outcome(true);
}

Result<std::optional<TableSchema>> Intake::find_table(const std::string& name) const {
  if (const std::optional<StoredTable> stored = source_.host.store.table(name)) return stored->schema;
  if (source_.host.store.tables().size() >= kMaxLiveTables)
    return fail(Errc::limit, "a source makes no table on a node that has {}; drop some", kMaxLiveTables);
  return source_.host.fleet_table(name);
}

void Intake::deliver(const TableSchema& schema, Rows rows) {
  const bool is_new = !source_.host.store.table(schema.name);
  if (is_new) source_.host.announce(schema);
  const std::uint64_t count = rows.size();
  const bool waits = sender_ == Sender::waits;
  const auto done = [source = source_.shared_from_this(), receipts = receipts_, count,
                     waits](Result<WriteCounts> counts) {
    counts ? source->count_stored(count, counts->replaced)
           : source->count_rejects(counts.error().message, waits ? 0 : count);
    const std::scoped_lock lock(receipts->mutex);
    if (!counts) receipts->outcome = Failure(std::move(counts).error());
    --receipts->awaited;
    receipts->changed.notify_all();
  };
  {
    const std::scoped_lock lock(receipts_->mutex);
    ++receipts_->awaited;
  }
  const Duration patience = waits || is_new ? Duration() : source_.settings.flush;
  source_.host.collector.submit({.schema = schema, .rows = std::move(rows), .patience = patience, .done = done});
}

Result<> Intake::take_outcome(bool wait) {
  std::unique_lock lock(receipts_->mutex);
  receipts_->changed.wait(lock, [&] { return !wait || receipts_->awaited == 0; });
  if (wait || !receipts_->outcome) batch_.forget_tables();  // One may be dropped before the next reading.
  return std::exchange(receipts_->outcome, {});
}

}  // namespace gridfold
