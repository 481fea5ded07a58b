#include "agent/columns/reference_table.hpp"

#include <xxhash.h>

#include <algorithm>
#include <numeric>

#include "schema/limits.hpp"
#include "schema/reference_generated.h"

namespace gridfold {
namespace {

std::uint64_t version_of(const ReferenceTable& table) {
  std::uint64_t hash = table.rows.rows;
  const auto add = [&hash](const auto& bytes) { hash = XXH3_64bits_withSeed(bytes.data(), bytes.size(), hash); };
  add(table.name);
  add(table.zone);
  for (const Field& field : table.fields) add(field.name);
  for (const Bytes& blob : table.rows.columns) add(blob);
  return hash;
}

}  // namespace

Split ReferenceTable::split_of(std::span<const Field> wanted) const {
  Split split{rows.rows};
  for (const Field& field : wanted) {
    const auto index = static_cast<std::size_t>(std::ranges::find(fields, field) - fields.begin());
    split.columns.push_back(index < fields.size() ? rows.columns[index] : Bytes());
  }
  return split;
}

ReferencePtr make_reference(std::string name, std::string zone, std::span<const std::string> names, Batch rows) {
  ReferenceTable table{std::move(name), 0, std::move(zone), {}, {static_cast<std::uint32_t>(rows.rows())}};
  Column numbers{.type = Type::integer, .integers = std::vector<std::int64_t>(rows.rows())};
  std::iota(numbers.integers.begin(), numbers.integers.end(), 0);
  rows.columns.push_back(std::move(numbers));
  for (std::size_t i = 0; i < rows.columns.size(); ++i) {
    table.fields.push_back({i < names.size() ? names[i] : "$row", rows.columns[i].type});
    table.rows.columns.push_back(table.rows.rows > 0 ? encode_column(rows.columns[i]) : Bytes());
  }
  table.version = version_of(table);
  return std::make_shared<const ReferenceTable>(std::move(table));
}

std::unique_ptr<wire::ReferenceTableT> named_on_wire(const ReferenceTable& table) {
  auto out = std::make_unique<wire::ReferenceTableT>();
  out->name = table.name;
  out->version = table.version;
  return out;
}

std::unique_ptr<wire::ReferenceTableT> whole_on_wire(const ReferenceTable& table) {
  auto out = named_on_wire(table);
  out->zone = table.zone;
  out->rows = table.rows.rows;
  for (std::size_t i = 0; i < table.fields.size(); ++i) {
    wire::ReferenceColumnT& column = *out->columns.emplace_back(std::make_unique<wire::ReferenceColumnT>());
    column.field = std::make_unique<wire::FieldT>();
    column.field->name = table.fields[i].name;
    column.field->type = static_cast<wire::ColumnType>(table.fields[i].type);
    column.blob = table.rows.columns[i];
  }
  return out;
}

Result<ReferencePtr> read_reference(const wire::ReferenceTableT& table, const ReferenceTables& held) {
  const auto known = held.find(table.name);
  if (known != held.end() && known->second->version == table.version) return known->second;
  if (table.columns.empty()) {
    return fail(Errc::unknown_name, "reference table {} was replaced while the query ran; ask again", table.name);
  }
  ReferenceTable read{table.name, table.version, table.zone, {}, {table.rows}};
  for (const auto& column : table.columns) {
    read.fields.push_back({column->field->name, static_cast<Type>(column->field->type)});
    read.rows.columns.push_back(column->blob);
  }
  const bool fits = read.fields.size() > 1 && read.fields.size() <= kMaxColumns && table.rows <= kMaxSplitRows &&
                    std::ranges::max(read.fields, {}, &Field::type).type <= Type::text;
  if (!fits || version_of(read) != read.version) return fail(Errc::corrupt, "a reference table is damaged");
  return std::make_shared<const ReferenceTable>(std::move(read));
}

}  // namespace gridfold
