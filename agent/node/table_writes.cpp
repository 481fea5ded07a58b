#include "agent/node/table_writes.hpp"

#include <algorithm>

#include "agent/ingest/import.hpp"
#include "agent/ingest/reference_file.hpp"
#include "agent/node/on_loop.hpp"
#include "schema/letter_case.hpp"

namespace gridfold {

Result<ImportSummary> TableWrites::import(const ImportRequest& request, const ByteSource& source) {
  if (request.reference) return import_reference(request, source);
  if (reference_tables(false).contains(lower_case(request.table))) {
    return fail(Errc::conflict, "{} is a reference table; say --reference to replace it", request.table);
  }
  if (node_.is_client)
    return fail(Errc::bad_input, "{} is a client, which stores nothing; import on a gateway", node_.store.node_name());
  std::unique_lock turn(importing_);
  std::optional<MemoryCharge> charge(std::in_place, node_.budget, node_.budget.cap() / 2);
  ImportContext context{.memory_bytes = charge->bytes(), .approve = [](const TableSchema&) { return Result<>(); }};
  if (node_.collector != nullptr) {
    context.deliver = [&](Delivery delivery) {
      charge.reset();
      turn.unlock();  // The next import can then join this commit, or share the one after it.
      return node_.collector->deliver(std::move(delivery));
    };
  }

  // Collection goes on without a coordinator. A table that then turns out to clash is reported by the jobs on it.
  const auto is_target = [&](const StoredTable& table) { return table.schema.name == request.table; };
  bool agreed = true;
  if (node_.recorded != nullptr && std::ranges::none_of(node_.store.tables(), is_target)) {
    const auto recorded = node_.recorded->definition(request.table);
    agreed = recorded.has_value();
    if (agreed) {
      context.fleet_schema = *recorded;
      context.approve = [this](const TableSchema& table) { return node_.recorded->agree_on(table); };
    }
  }
  Result<ImportSummary> summary = import_file(node_.store, request, source, context);
  if (summary && !agreed) {
    summary->notes.emplace_back(
        "No coordinator answered, so the table's key and zone were not checked against the fleet's.");
  }
  node_.after_write();
  return summary;
}

Result<std::uint64_t> TableWrites::drop(const std::string& table) {
  if (const auto references = reference_tables(!node_.store.table(lower_case(table)));
      references.contains(lower_case(table))) {
    const ReferenceTable& dropped = *references.at(lower_case(table));
    return put_reference(dropped.name, nullptr).map([&] { return std::uint64_t{dropped.rows.rows}; });
  }
  if (const Result<> whole = node_.copy_book.check_whole(node_.store, lower_case(table)); !whole) {
    return fail(whole.error().code, "{} is {}, and the rows would come back; drop it once that is over",
                node_.store.node_name(), whole.error().message);
  }
  const std::scoped_lock turn(importing_);
  Result<std::uint64_t> rows = node_.store.drop(lower_case(table));
  node_.after_write();
  return rows;
}

ReferenceTables TableWrites::reference_tables(bool newest) {
  return on_loop<ReferenceTables>(
      node_.loop, [&](const auto& done) { newest ? node_.references.fetch(done) : done(node_.references.held()); });
}

Result<> TableWrites::put_reference(const std::string& name, const ReferencePtr& table) {
  return on_loop<Result<>>(node_.loop, [&](const auto& done) { node_.references.put(name, table, done); });
}

Result<ImportSummary> TableWrites::import_reference(const ImportRequest& request, const ByteSource& source) {
  const std::scoped_lock turn(importing_);
  const MemoryCharge charge(node_.budget, node_.budget.cap() / 2);
  std::set<std::string> zones =
      on_loop<std::set<std::string>>(node_.loop, [this](const auto& done) { done(node_.references.recorded_zones()); });
  for (const StoredTable& table : node_.store.tables()) {
    if (table.schema.name == lower_case(request.table))
      return fail(Errc::conflict, "{} is a table of readings; choose another name", request.table);
    if (table.schema.kind == TableKind::readings) zones.insert(table.schema.zone);
  }
  GRIDFOLD_ASSIGN(ReferenceFile file, read_reference_file(request, source, zones, node_.store.folder()));
  if (!request.dry_run) GRIDFOLD_TRY(put_reference(file.table->name, file.table));
  node_.after_write();
  return std::move(file.summary);
}

}  // namespace gridfold
