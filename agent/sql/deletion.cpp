#include "agent/sql/deletion.hpp"

#include <algorithm>

#include "agent/sql/binder.hpp"
#include "schema/letter_case.hpp"
#include "schema/text.hpp"

namespace gridfold::sql {
namespace {

// Narrows a deletion by each condition of its WHERE.
class DeletionBinder {
 public:
  DeletionBinder(QueryContext& context, const Relation& rows)
      : context_(context), rows_(rows), table_(*rows.table), deletion_{.table = table_.name} {}

  Result<Deletion> bind(const Node& where) && {
    GRIDFOLD_TRY(add(where));
    if (encode_deletion(deletion_).size() <= kMaxDeletionBytes) return std::move(deletion_);
    return fail(Errc::limit, "a DELETE may list about a thousand ids, in {}; make several of it",
                format_bytes(kMaxDeletionBytes));
  }

 private:
  using Expression = engine::Expression;

  [[nodiscard]] const Expression& at(ExpressionId id) const { return context_.terms.program()[id]; }
  [[nodiscard]] std::string_view time_name() const {
    return table_.kind == TableKind::text ? kLineNumberColumn : kTimeColumn;
  }

  // The sides of an AND are bound apart, so that a refusal points at the right one.
  Result<> add(const Node& condition) {
    if (condition.node_case == PG_QUERY__NODE__NODE_BOOL_EXPR &&
        condition.bool_expr->boolop == PG_QUERY__BOOL_EXPR_TYPE__AND_EXPR) {
      for (const Node* side : Nodes(condition.bool_expr->args, condition.bool_expr->n_args)) GRIDFOLD_TRY(add(*side));
      return {};
    }
    GRIDFOLD_ASSIGN(const Term term, Binder(context_, rows_).bind_condition(condition));
    for (const ExpressionId part : context_.terms.conjuncts(term.id)) {
      if (!narrow(at(part))) return refusal(place_of(condition));
    }
    return {};
  }

  [[nodiscard]] Failure refusal(Place place) const {
    std::vector<std::string> names;
    for (const Field& field : table_.key) names.push_back(field.name);
    if (std::ranges::count(names, kNodeColumn) == 0) names.emplace_back(kNodeColumn);
    return context_.query.fail_at(
        place, Errc::unsupported,
        "DELETE takes = and IN on {}, and =, <, <=, >, >= and BETWEEN on {}, with constants "
        "of the column's type, and joined by AND; find the rows with SELECT, and name them so",
        format_list(names), time_name());
  }

  // False where the condition is of no form that a deletion has.
  bool narrow(const Expression& condition) {
    if (condition.kind == Expression::Kind::constant) {
      if (condition.constant.null || condition.constant.bits == 0) take_nothing();
      return true;
    }
    if (condition.kind != Expression::Kind::call || condition.arguments.size() < 2) return false;
    Ids values = condition.arguments;
    const bool mirrored = !condition.calls("IN") && at(values[0]).kind == Expression::Kind::constant;
    const auto column = std::ranges::find(rows_.fields, values[mirrored ? 1 : 0]);
    values.erase(values.begin() + (mirrored ? 1 : 0));
    const auto is_constant = [this](ExpressionId id) { return at(id).kind == Expression::Kind::constant; };
    if (column == rows_.fields.end() || !std::ranges::all_of(values, is_constant)) return false;

    const Field field = table_.fields()[static_cast<std::size_t>(column - rows_.fields.begin())];
    if (field.name == time_name()) return narrow_times(condition, at(values[0]).constant, mirrored);
    const bool is_id = field.name == kNodeColumn || std::ranges::count(table_.key, field) > 0;
    if (!is_id || !(condition.calls("=") || condition.calls("IN"))) return false;
    narrow_ids(field, values);
    return true;
  }

  bool narrow_times(const Expression& condition, const Constant& time, bool mirrored) {
    const bool below = condition.calls(mirrored ? ">" : "<");
    const bool above = condition.calls(mirrored ? "<" : ">");
    const bool equal = condition.calls("=") || (condition.calls("IN") && condition.arguments.size() == 2);
    const bool ends = below || equal || condition.calls(mirrored ? ">=" : "<=");
    const bool begins = above || equal || condition.calls(mirrored ? "<=" : ">=");
    if (time.null || (below && time.bits == INT64_MIN) || (above && time.bits == INT64_MAX)) {
      take_nothing();
    } else {
      if (ends) deletion_.last_time = std::min(deletion_.last_time, time.bits - (below ? 1 : 0));
      if (begins) deletion_.first_time = std::max(deletion_.first_time, time.bits + (above ? 1 : 0));
    }
    return ends || begins;
  }

  void narrow_ids(const Field& field, const Ids& values) {
    const auto earlier = deletion_.ids.find(field.name);
    Deletion::Ids ids;
    for (const ExpressionId value : values) {
      const Constant& constant = at(value).constant;
      std::string id = field.type == Type::text ? constant.text : std::to_string(constant.bits);
      if (!constant.null && (earlier == deletion_.ids.end() || earlier->second.contains(id))) ids.insert(std::move(id));
    }
    deletion_.ids[field.name] = std::move(ids);
  }

  void take_nothing() {
    deletion_.first_time = INT64_MAX;
    deletion_.last_time = INT64_MIN;
  }

  QueryContext& context_;
  const Relation& rows_;
  const TableSchema& table_;
  Deletion deletion_;
};

Result<PlannedDeletion> bind_delete(const PgQuery__DeleteStmt& statement, QueryContext& context) {
  const QueryText& query = context.query;
  GRIDFOLD_TRY(only_fields(statement.base, {"relation", "where_clause"}, query, query.find({"using", "returning"}, 0)));
  Node table{};
  table.node_case = PG_QUERY__NODE__NODE_RANGE_VAR;
  table.range_var = statement.relation;
  const std::array<Node*, 1> from{&table};
  GRIDFOLD_ASSIGN(const Relation rows, bind_from(from, 0, context));
  if (rows.reference) {
    return fail(Errc::bad_input, "{} is a reference table; import it again without those rows, or drop it",
                rows.reference->name);
  }
  if (statement.where_clause == nullptr) {
    return fail(Errc::bad_input,
                "a DELETE without WHERE would take every row of {0} on every node; if you mean that, write WHERE true, "
                "or DROP TABLE {0}",
                rows.table->name);
  }
  GRIDFOLD_ASSIGN(Deletion deletion, DeletionBinder(context, rows).bind(*statement.where_clause));
  return PlannedDeletion{std::move(deletion)};
}

Result<PlannedDeletion> bind_drop(const PgQuery__DropStmt& statement, const QueryText& query) {
  const Place keyword = query.find({"drop"}, 0);
  if (statement.remove_type != PG_QUERY__OBJECT_TYPE__OBJECT_TABLE) {
    return query.unsupported(keyword, "DROP of anything but a table");
  }
  if (statement.n_objects > 1 || statement.objects[0]->list->n_items > 1) {
    return query.fail_at(query.find({",", "."}, 0), Errc::unsupported, "drop one table at a time, by its plain name");
  }
  const bool if_exists = statement.missing_ok != 0;
  return PlannedDeletion{{.table = lower_case(query.name_at(keyword, if_exists ? 4 : 2)), .drops = true}, if_exists};
}

}  // namespace

bool is_deletion(const std::string& text) {
  const std::string lower = lower_case(text);  // Spares nearly every query a second scan.
  if (lower.find("delete") == std::string::npos && lower.find("drop") == std::string::npos) return false;
  const Result<QueryText> query = QueryText::scan(text);
  const std::string first = query ? lower_case(query->name_at(0)) : "";
  return first == "delete" || first == "drop";
}

Result<PlannedDeletion> plan_deletion(std::string text, Setting setting) {
  GRIDFOLD_ASSIGN(const QueryText query, QueryText::scan(std::move(text)));
  GRIDFOLD_ASSIGN(const ParseTree tree, ParseTree::parse(query));
  const Node& statement = tree.statement();
  if (statement.node_case == PG_QUERY__NODE__NODE_DROP_STMT) return bind_drop(*statement.drop_stmt, query);
  if (statement.node_case != PG_QUERY__NODE__NODE_DELETE_STMT) return query.unsupported(0, "this form of DROP");

  setting.ask = [&query](const auto&, const auto&) -> Result<> {
    return query.fail_at(query.find({"select"}, 0), Errc::unsupported,
                         "a DELETE takes no subquery, since that could mean other rows if it has to be run again; run "
                         "the SELECT first, and write its values out");
  };
  QueryContext context{query, setting};
  return bind_delete(*statement.delete_stmt, context);
}

}  // namespace gridfold::sql
