#include "agent/node/recorded_tables.hpp"

#include "agent/node/on_loop.hpp"
#include "agent/node/reference_rulings.hpp"

namespace gridfold {

Result<std::optional<TableSchema>> RecordedTables::definition(const std::string& name,
                                                              const std::optional<Bytes>& proposal) {
  const auto ask = [&](const auto& done) { membership_.table_definition(name, proposal, done); };
  GRIDFOLD_ASSIGN(const std::optional<Bytes> recorded, on_loop<Result<std::optional<Bytes>>>(loop_, ask));
  if (!recorded) return std::nullopt;
  return decode_schema(*recorded);
}

RecordCalls RecordedTables::calls() {
  const auto list_tables = [this](const auto& done) {
    std::vector<TableSchema> tables;
    for (const auto& [name, definition] : membership_.record().tables) {
      if (name.starts_with(kReferencePrefix)) continue;
      if (Result<TableSchema> table = decode_schema(definition)) tables.push_back(std::move(*table));
    }
    done(std::move(tables));
  };
  return {.tables = [=, this] { return on_loop<std::vector<TableSchema>>(loop_, list_tables); },
          .deletions =
              [this](const std::string& table) {
                return on_loop<Result<Deletions>>(loop_, [&](const auto& done) { membership_.deletions(table, done); });
              },
          .record =
              [this](const Deletion& deletion) {
                return on_loop<Result<>>(loop_, [&](const auto& done) { membership_.record_deletion(deletion, done); });
              }};
}

Result<> RecordedTables::agree_on(const TableSchema& table) {
  const auto recorded = definition(table.name, encode_schema(table));
  if (recorded && *recorded) GRIDFOLD_TRY(united(**recorded, table));
  return {};
}

void RecordedTables::record_own() {
  if (!membership_.is_current()) return;
  for (const StoredTable& table : store_.tables()) {
    const std::string& name = table.schema.name;
    if (membership_.record().tables.contains(name) || has_missed_deletion(name)) continue;
    membership_.table_definition(name, encode_schema(table.schema), [](const auto&) {});
  }
}

bool RecordedTables::has_missed_deletion(const std::string& table) const {
  const std::shared_ptr<const copies::Notary> notary = copy_book_.notary();
  return notary && notary->has_missed_deletion(store_.node_name(), table);
}

}  // namespace gridfold
