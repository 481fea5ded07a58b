#include "agent/ingest/sheet_plan.hpp"

#include <algorithm>

#include "agent/ingest/key_choice.hpp"
#include "agent/ingest/names.hpp"
#include "agent/ingest/utf8.hpp"
#include "schema/text.hpp"

namespace gridfold {
namespace {

using Names = std::vector<std::string>;

Names names_of(std::span<const Field> fields) {
  Names names;
  for (const Field& field : fields) names.push_back(field.name);
  return names;
}

bool has(const Names& names, std::string_view name) { return std::ranges::find(names, name) != names.end(); }

Result<Names> key_names(const ImportJob& job, const Sheet& sheet, const SheetSurvey& survey) {
  Names key = job.options.key;
  if (key.empty() && job.known) key = names_of(job.known->key);
  if (key.empty() && sheet.key) {
    for (const std::size_t column : *sheet.key) {
      if (!sheet.left_out[column]) key.push_back(sheet.names[column]);
    }
    std::ranges::sort(key);
  } else if (key.empty()) {
    GRIDFOLD_ASSIGN(key, choose_key(sheet, survey));
  }
  for (const Assignment& tag : job.options.tags) {
    if (sheet.column_named(tag.name))
      return fail(Errc::usage, "--tag {}: the file has that column; choose another name", tag.name);
    if (!has(key, tag.name)) key.push_back(tag.name);
  }
  if (key.empty()) key.emplace_back(kNodeColumn);
  if (!job.known) return key;

  const Names known = names_of(job.known->key);
  if (std::ranges::is_permutation(key, known)) return known;
  return fail(Errc::conflict, "table {} has the key {}, which cannot become {}; import the files into a new table",
              job.known->name, format_list(known), format_list(key));
}

Result<> plan_key(const ImportJob& job, const Sheet& sheet, const SheetSurvey& survey, const Names& key,
                  SheetPlan& plan) {
  for (const std::string& name : key) {
    const std::size_t index = plan.schema.key.size();
    const Type type = job.known ? job.known->key[index].type : name == kNodeColumn ? Type::text : Type::integer;
    plan.schema.key.push_back({name, type});
    if (name == kNodeColumn) continue;
    const auto tag = std::ranges::find(job.options.tags, name, &Assignment::name);
    if (tag != job.options.tags.end()) {
      plan.ids.push_back({index, std::nullopt, tag->value});
    } else if (const std::optional<std::size_t> column = sheet.column_named(name)) {
      const bool is_text = survey.columns[*column].is_stated_text;
      plan.ids.push_back({.key_index = index, .column = column, .keeps_quoted = is_text});
      if (is_text && !job.known) plan.schema.key.back().type = Type::text;
    } else if (job.known) {
      return fail(Errc::conflict,
                  "table {0} has the key column {1}, but the file does not; say --tag {1}=VALUE or --rename OLD={1}",
                  job.known->name, name);
    } else if (name == kTimeColumn || has(sheet.names, name)) {
      return fail(Errc::usage, "--key names the device, and {} is the time; leave it out", name);
    } else {
      return fail(Errc::usage, "--key: there is no column {}; {}", name, suggest(name, sheet.names, "columns"));
    }
  }
  return {};
}

// Data frames write their row numbers first, under no header.
bool is_row_index(const Texts& sample) {
  const auto order = [&sample](std::size_t row) { return std::pair(sample[row].size(), sample[row]); };
  for (std::size_t row = 0; row < sample.size(); ++row) {
    if (!is_all_digits(sample[row]) || (row > 0 && order(row) <= order(row - 1))) return false;
  }
  return true;
}

bool is_all_numbers(const Texts& sample) {
  for (std::size_t row = 0; row < sample.size(); ++row) {
    if (!parse_machine_number(sample[row])) return false;
  }
  return true;
}

// Beside the column's numbers, or in a row below the header. Empty where there is none.
std::string unit_of(const Sheet& sheet, const ColumnSurvey& found, std::size_t column) {
  constexpr std::size_t kLongestUnit = 16;  // More is a description.
  const std::string unit = found.unit.empty() && column < sheet.units.size() ? sheet.units[column] : found.unit;
  if (found.type != Type::real || is_missing_mark(unit) || unit.size() > kLongestUnit || !is_utf8(unit)) return "";
  return normal_name(unit).empty() ? unit : normal_name(unit);
}

void plan_values(const Sheet& sheet, const SheetSurvey& survey, const Names& key, SheetPlan& plan) {
  Names empty;
  for (std::size_t column = 0; column < sheet.names.size(); ++column) {
    const std::string& name = sheet.names[column];
    const ColumnSurvey& found = survey.columns[column];
    if (sheet.is_time(column) || sheet.left_out[column] || has(key, name)) continue;
    if (column == 0 && name.empty() && is_row_index(found.sample)) {
      plan.notes.emplace_back(
          "Left out the first column, which has no header and numbers the rows; --rename =NAME keeps it.");
      continue;
    }
    if (name.empty() || !found.type) {
      plan.empty_columns.push_back(column);
      if (!name.empty()) empty.push_back(name);
      continue;
    }
    plan.schema.values.push_back({name, *found.type});
    plan.values.push_back({column, found.unit, sheet.quotes_mark_text || found.is_stated_text});
    if (const std::string unit = unit_of(sheet, found, column); !unit.empty()) plan.schema.units[name] = unit;
    if (found.type == Type::text && !found.is_stated_text && !sheet.is_typed() && is_all_numbers(found.sample))
      plan.notes.push_back(fmt::format("The numbers in {} are stored as text.", name));
    if (!found.unit.empty())
      plan.notes.push_back(fmt::format("Read {} as numbers, without the {} beside each.", name, shown(found.unit)));
  }
  if (!empty.empty())
    plan.notes.push_back(fmt::format("Made no column for {}, where the file has no values.", format_list(empty)));
}

Result<> check_units(const TableSchema& table, const TableSchema& file) {
  for (const auto& [name, unit] : file.units) {
    const auto known = table.units.find(name);
    if (known == table.units.end() || known->second == unit) continue;
    return fail(
        Errc::conflict,
        "the file has {0} in {1}, but table {2} has it in {3}; convert it, or keep it apart with --rename {0}=NAME",
        name, shown(unit), table.name, shown(known->second));
  }
  return {};
}

Result<> compare_with_table(const ImportJob& job, SheetPlan& plan) {
  if (job.known) GRIDFOLD_TRY(check_units(*job.known, plan.schema));
  const Names stored = job.known ? names_of(job.known->values) : Names();
  Names added;
  Names texts;
  for (const Field& field : plan.schema.values) {
    if (has(stored, field.name)) continue;
    added.push_back(field.name);
    if (field.type == Type::text) texts.push_back(field.name);
  }
  if (!stored.empty() && !added.empty() && added.size() == plan.schema.values.size()) {
    return fail(Errc::conflict,
                "the file has {}, but table {} has {}; say --rename {}={} if they are the same, or use another table",
                format_list(added), job.options.table, format_list(stored), added[0], stored[0]);
  }
  if (job.local && !added.empty())
    plan.notes.push_back(
        fmt::format("{} {} to the table's columns.", job.request.dry_run ? "Would add" : "Added", format_list(added)));
  if (!texts.empty()) plan.notes.push_back(fmt::format("Kept {} as text.", format_list(texts)));
  return {};
}

}  // namespace

Result<SheetPlan> plan_sheet(const ImportJob& job, const Sheet& sheet, const SheetSurvey& survey) {
  SheetPlan plan{.schema = {.name = job.options.table}};
  for (const Field& stated : job.options.types) {
    if (!sheet.column_named(stated.name))
      return fail(Errc::usage, "--type: there is no column {}; {}", stated.name,
                  suggest(stated.name, sheet.names, "columns"));
  }
  GRIDFOLD_ASSIGN(const Names key, key_names(job, sheet, survey));
  if (!job.local) {
    const std::string& header = sheet.header[sheet.time_column];
    std::string time = header.empty() ? fmt::format("column {}", sheet.time_column + 1) : shown(header);
    if (sheet.clock_column) time += " and " + shown(sheet.header[*sheet.clock_column]);
    const bool keyless = key == Names{std::string(kNodeColumn)} && job.options.key.empty();
    plan.notes.push_back(fmt::format(
        "{} table {} with ts from {} and the key {}{}.", job.request.dry_run ? "Would make" : "Made", job.options.table,
        time, format_list(key), keyless ? ", since no column names a device (--key and --tag do)" : ""));
  }
  GRIDFOLD_TRY(plan_key(job, sheet, survey, key, plan));
  plan_values(sheet, survey, key, plan);
  GRIDFOLD_TRY(compare_with_table(job, plan));
  return plan;
}

}  // namespace gridfold
