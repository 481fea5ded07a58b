#include "agent/columns/table.hpp"

#include <algorithm>
#include <set>

#include "schema/limits.hpp"
#include "schema/table_generated.h"
#include "schema/text.hpp"
#include "schema/wire.hpp"

namespace gridfold {
namespace {

using WireFields = std::vector<std::unique_ptr<wire::FieldT>>;

WireFields to_wire(const std::vector<Field>& fields) {
  WireFields out;
  for (const Field& field : fields) {
    out.push_back(std::make_unique<wire::FieldT>());
    out.back()->name = field.name;
    out.back()->type = static_cast<wire::ColumnType>(field.type);
  }
  return out;
}

std::vector<Field> from_wire(const WireFields& fields) {
  std::vector<Field> out;
  for (const auto& field : fields) out.push_back({field->name, static_cast<Type>(field->type)});
  return out;
}

bool is_name(std::string_view name) { return !name.empty() && name.size() <= kMaxNameBytes; }

bool is_well_formed(const TableSchema& schema) {
  const std::vector<Field> fields = schema.fields();
  std::set<std::string_view> names;
  const auto is_good = [&names](const Field& field) {
    return is_name(field.name) && field.type <= Type::text && names.insert(field.name).second;
  };
  return is_name(schema.name) && is_name(schema.zone) && schema.kind <= TableKind::ledger &&
         fields.size() <= kMaxColumns && std::ranges::all_of(fields, is_good);
}

std::string key_names(const TableSchema& schema) {
  std::vector<std::string> names;
  for (const Field& field : schema.key) names.push_back(field.name);
  return format_list(names);
}

}  // namespace

std::vector<Field> TableSchema::fields() const {
  std::vector<Field> all = key;
  if (kind == TableKind::text) {
    all.push_back({std::string(kLineNumberColumn), Type::integer});
  } else {
    all.insert(all.begin(), {std::string(kTimeColumn), Type::timestamp});
  }
  all.insert(all.end(), values.begin(), values.end());
  if (std::ranges::count(key, kNodeColumn, &Field::name) == 0) all.push_back({std::string(kNodeColumn), Type::text});
  return all;
}

Result<TableSchema> united(const TableSchema& known, const TableSchema& other) {
  if (known.kind != other.kind) {
    if (is_of_standing_job(known.kind) || is_of_standing_job(other.kind)) {
      return fail(Errc::conflict, "table {} cannot hold both a standing job's results and other rows", known.name);
    }
    return fail(Errc::conflict, "table {} cannot hold both readings and lines of text", known.name);
  }
  if (!std::ranges::equal(known.key, other.key, {}, &Field::name, &Field::name)) {
    return fail(Errc::conflict, "table {} has the key {}, not {}", known.name, key_names(known), key_names(other));
  }
  if (known.zone != other.zone) {
    return fail(Errc::conflict, "table {} has the zone {}, not {}", known.name, known.zone, other.zone);
  }
  TableSchema both = known;
  both.zone_assumed = known.zone_assumed || other.zone_assumed;
  both.zone_unstated = known.zone_unstated && other.zone_unstated;
  both.stamps_mark_ends = known.stamps_mark_ends || other.stamps_mark_ends;
  both.units.insert(other.units.begin(), other.units.end());
  for (std::size_t i = 0; i < both.key.size(); ++i) {
    if (both.key[i].type != other.key[i].type) both.key[i].type = Type::text;
  }
  for (const Field& field : other.values) {
    const auto same = std::ranges::find(both.values, field.name, &Field::name);
    if (same == both.values.end()) {
      both.values.push_back(field);
    } else if (same->type != field.type) {
      return fail(Errc::conflict, "column {} of table {} is {}, not {}", field.name, known.name, sql_name(same->type),
                  sql_name(field.type));
    }
  }
  if (both.fields().size() > kMaxColumns) {
    return fail(Errc::limit, "table {} would have more than {} columns", known.name, kMaxColumns);
  }
  return both;
}

Bytes encode_schema(const TableSchema& schema) {
  wire::TableSchemaT object;
  object.name = schema.name;
  object.kind = static_cast<wire::TableKind>(schema.kind);
  object.key = to_wire(schema.key);
  object.zone = schema.zone;
  object.zone_assumed = schema.zone_assumed;
  object.values = to_wire(schema.values);
  object.zone_unstated = schema.zone_unstated;
  object.stamps_mark_ends = schema.stamps_mark_ends;
  for (const auto& [column, unit] : schema.units) object.units.push_back(fmt::format("{}={}", column, unit));
  return pack(object);
}

Result<TableSchema> decode_schema(ByteView bytes) {
  GRIDFOLD_ASSIGN(auto object, unpack<wire::TableSchemaT>(bytes, "a table's schema"));
  TableSchema schema{.name = std::move(object.name),
                     .kind = static_cast<TableKind>(object.kind),
                     .key = from_wire(object.key),
                     .zone = std::move(object.zone),
                     .zone_assumed = object.zone_assumed,
                     .values = from_wire(object.values),
                     .zone_unstated = object.zone_unstated,
                     .stamps_mark_ends = object.stamps_mark_ends};
  for (const std::string& unit : object.units)
    schema.units[unit.substr(0, unit.find('='))] = unit.substr(unit.find('=') + 1);
  if (!is_well_formed(schema)) return fail(Errc::corrupt, "a table's schema is damaged");
  return schema;
}

}  // namespace gridfold
