// What a name means, and whether it can be read where it stands.
#include <algorithm>

#include "agent/sql/binder.hpp"
#include "schema/letter_case.hpp"
#include "schema/text.hpp"

namespace gridfold::sql {
namespace {

bool answers_to(const NamedColumn& column, const ColumnName& name) {
  const bool in_table = name.table.empty() ? !column.needs_table : column.table == name.table;
  return in_table && (name.name == "*" || lower_case(column.name) == name.name);
}

constexpr std::string_view kCorrelated = "a subquery that reads a column of the query round it";

}  // namespace

Result<ColumnName> Binder::column_name(const Node& node) const {
  if (node.node_case != PG_QUERY__NODE__NODE_COLUMN_REF) return ColumnName();
  const PgQuery__ColumnRef& reference = *node.column_ref;
  const Place place = reference.location;
  GRIDFOLD_TRY(only_fields(reference.base, {"fields"}, query_, place));
  if (reference.n_fields > 2) return query_.unsupported(place, "a name of more than two parts");
  const std::string first = lower_case(query_.name_at(place));
  if (reference.n_fields == 1) return ColumnName{.name = first};
  if (std::ranges::count(input_.columns, first, &NamedColumn::table) > 0)
    return ColumnName{first, lower_case(query_.name_at(place, 2))};
  if (std::ranges::count(context_.outer_columns, first, &NamedColumn::table) > 0)
    return query_.unsupported(place, kCorrelated);
  std::vector<std::string> tables;
  for (const NamedColumn& column : input_.columns) {
    if (!column.table.empty() && std::ranges::count(tables, column.table) == 0) tables.push_back(column.table);
  }
  return query_.fail_at(place, Errc::bad_input, "the {} called {} here", tables.size() > 1 ? "tables are" : "table is",
                        format_list(tables));
}

std::vector<NamedTerm> Binder::all_columns(std::string_view table, Place place) {
  std::vector<NamedTerm> all;
  for (const NamedColumn& column : input_.columns) {
    if (answers_to(column, {std::string(table), "*"}))
      all.push_back(mentions_.emplace_back(NamedTerm{column.name, {column.id, place}}));
  }
  return all;
}

Result<Term> Binder::bind_name(const Node& node) {
  const Place place = place_of(node);
  GRIDFOLD_ASSIGN(const ColumnName name, column_name(node));
  if (name.name == "*") return query_.fail_at(place, Errc::bad_input, "* stands only by itself, or in count(*)");

  const auto is_alias = [&](const NamedTerm& known) {
    return name.table.empty() && lower_case(known.name) == name.name;
  };
  const auto alias = std::find_if(aliases.rbegin(), aliases.rend(), is_alias);
  const NamedColumn* found = nullptr;
  for (const NamedColumn& column : input_.columns) {
    if (!answers_to(column, name)) continue;
    if (found != nullptr && found->id != column.id) {
      return query_.fail_at(place, Errc::bad_input, "more than one column is called {0}: write {1}.{0}, or rename one",
                            name.name, column.table);
    }
    found = &column;
  }
  const bool out_of_reach =
      found == nullptr || (group_keys && !in_aggregate_ && std::ranges::count(*group_keys, found->id) == 0);
  if (out_of_reach && alias != aliases.rend()) return Term{alias->term.id, place};
  if (found == nullptr) return unknown_column(name, place);
  return mentions_.emplace_back(NamedTerm{found->name, {found->id, place}}).term;
}

Failure Binder::unknown_column(const ColumnName& name, Place place) const {
  if (std::ranges::any_of(context_.outer_columns,
                          [&](const NamedColumn& column) { return answers_to(column, name); })) {
    return query_.unsupported(place, kCorrelated);
  }
  std::vector<std::string> known;
  for (const NamedColumn& column : input_.columns) {
    if (answers_to(column, {name.table, "*"})) known.push_back(column.name);
  }
  for (const NamedTerm& other : aliases) known.push_back(other.name);
  const bool quoted = query_.text()[static_cast<std::size_t>(place)] == '"';
  return query_.fail_at(place, Errc::unknown_name, "there is no column {}{}; {}", name.name,
                        quoted ? " (text goes in single quotes)" : "", suggest(name.name, known, "columns"));
}

// The first name or call that reads the slot, counting from `from` if there is one there or later.
const NamedTerm& Binder::mention_of(ExpressionId slot, Place from) const {
  return *std::ranges::min_element(mentions_, {}, [&](const NamedTerm& mention) {
    const Term& term = mention.term;
    return std::tuple(std::ranges::count(terms_.slots_in(term.id), slot) == 0, term.place < from, term.place);
  });
}

Result<> Binder::check(const Term& term, Level level) const {
  const bool grouped = level != Level::rows && group_keys;
  for (const ExpressionId slot : terms_.slots_in(term.id, grouped ? *group_keys : Ids())) {
    const bool is_aggregate = std::ranges::count(aggregate_results_, slot) > 0;
    const bool is_window = std::ranges::any_of(
        windows_, [&](const Window& window) { return window.result.id == slot && !window.precedes_grouping(); });
    if (is_aggregate ? level != Level::rows : is_window ? level == Level::result : !grouped) continue;
    const NamedTerm& mention = mention_of(slot, term.place);
    const auto refuse = [&](std::string_view why) {
      return query_.fail_at(mention.term.place, Errc::bad_input, "{}", why);
    };
    if (is_aggregate)
      return refuse("an aggregate cannot stand in WHERE, ON, GROUP BY or another aggregate; HAVING filters groups");
    if (is_window)
      return refuse(
          "a window function stands only in SELECT and ORDER BY, and not inside another: put it in a subquery");
    return refuse(fmt::format("{0} must be in GROUP BY, or inside an aggregate such as max({0})", mention.name));
  }
  return {};
}

Result<> Binder::check_calls() const {
  if (filling_ && (!group_keys || std::ranges::count(*group_keys, filling_->bucket.id) == 0)) {
    return query_.fail_at(filling_->bucket.place, Errc::bad_input, "time_bucket_gapfill must be a key of GROUP BY");
  }
  for (const engine::AggregateCall& call : aggregates_) {
    for (const Ids* ids : {&call.arguments, &call.filters}) {
      for (const ExpressionId id : *ids) GRIDFOLD_TRY(check({id}, Level::rows));
    }
  }
  for (const Window& window : windows_) {
    if (window.reach == Reach::filled_series && !filling_) {
      return query_.fail_at(window.result.place, Errc::bad_input, "this needs time_bucket_gapfill in GROUP BY");
    }
    for (const ExpressionId id : engine::Windowing{{}, window.partition, window.order, {window.call}}.expressions()) {
      GRIDFOLD_TRY(check({id, window.result.place}, window.precedes_grouping() ? Level::rows : Level::groups));
    }
  }
  return {};
}

}  // namespace gridfold::sql
