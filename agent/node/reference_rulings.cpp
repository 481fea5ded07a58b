#include "agent/node/reference_rulings.hpp"

#include <algorithm>

#include "schema/limits.hpp"
#include "schema/reference_generated.h"
#include "schema/text.hpp"
#include "schema/wire.hpp"

namespace gridfold {

ReferenceTables recorded_references(const Record& record, const ReferenceTables& known) {
  ReferenceTables tables;
  for (const auto& [name, definition] : record.tables) {
    if (name.starts_with(kReferencePrefix))
      tables.merge(unpack_references(definition, known).value_or(ReferenceTables()));
  }
  return tables;
}

Bytes pack_references(const ReferenceTables& tables, std::span<const std::uint64_t> named_only) {
  wire::ReferenceListT list;
  for (const auto& [name, table] : tables) {
    list.tables.push_back(std::ranges::count(named_only, table->version) > 0 ? named_on_wire(*table)
                                                                             : whole_on_wire(*table));
  }
  return pack(list);
}

Result<ReferenceTables> unpack_references(ByteView list, const ReferenceTables& known) {
  GRIDFOLD_ASSIGN(const auto read, unpack<wire::ReferenceListT>(list, "the list of reference tables"));
  ReferenceTables tables;
  for (const auto& table : read.tables) {
    GRIDFOLD_ASSIGN(tables[table->name], read_reference(*table, known));
  }
  return tables;
}

Result<> check_reference_room(const ReferenceTables& tables, std::string_view changed) {
  const std::size_t bytes = pack_references(tables, {}).size();
  if (bytes <= kMaxReferenceBytes) return {};
  return fail(Errc::limit,
              "with {}, the reference tables would take {} as stored, and the limit is {}; leave columns out with "
              "--skip, or drop one",
              changed, format_bytes(static_cast<double>(bytes)), format_bytes(kMaxReferenceBytes));
}

Result<Ruling> put_reference(const wire::RequestT& request, const Record& record) {
  const std::string key = std::string(kReferencePrefix) + request.name;
  GRIDFOLD_ASSIGN(ReferenceTables put, unpack_references(request.definition, {}));
  if (put.empty()) return record.tables.contains(key) ? Ruling{Change{.forgotten_tables = {key}}} : Ruling{};
  if (put.size() > 1 || !put.contains(request.name) || request.name.size() > kMaxNameBytes)
    return fail(Errc::corrupt, "the reference table is damaged");
  if (record.tables.contains(request.name)) {
    return fail(Errc::conflict, "{} is a table of readings; choose another name", request.name);
  }
  Bytes definition = pack_references(put, {});
  if (const auto recorded = record.tables.find(key); recorded != record.tables.end() && recorded->second == definition)
    return Ruling{};
  put.merge(recorded_references(record, {}));
  GRIDFOLD_TRY(check_reference_room(put, request.name));
  return Ruling{Change{.put = {.tables = {{key, std::move(definition)}}}}};
}

}  // namespace gridfold
