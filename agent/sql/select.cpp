// Binds the clauses of a SELECT, with DuckDB's rules for aliases and ordinals.
#include "agent/sql/select.hpp"

#include <algorithm>

#include "schema/letter_case.hpp"
#include "schema/limits.hpp"

namespace gridfold::sql {
namespace {

class SelectBinder {
 public:
  SelectBinder(const PgQuery__SelectStmt& statement, const QueryText& query, Binder& binder)
      : statement_(statement), query_(query), binder_(binder) {}

  Result<BoundSelect> bind(const TableSchema& table) && {
    if (statement_.n_target_list == 0) {
      return query_.fail_at(query_.find({"from"}, 0), Errc::bad_input, "name the columns to select, or write *");
    }
    for (const Node* item : Nodes(statement_.target_list, statement_.n_target_list))
      GRIDFOLD_TRY(bind_item(*item->res_target));
    GRIDFOLD_ASSIGN(select_.where, bind_condition(statement_.where_clause, "where"));
    GRIDFOLD_TRY(bind_keys());
    GRIDFOLD_ASSIGN(select_.having, bind_condition(statement_.having_clause, "having"));
    for (const Node* item : Nodes(statement_.sort_clause, statement_.n_sort_clause))
      GRIDFOLD_TRY(bind_order(*item->sort_by));
    select_.grouped = is_grouped();
    GRIDFOLD_TRY(break_ties(table));
    if (statement_.limit_option == PG_QUERY__LIMIT_OPTION__LIMIT_OPTION_WITH_TIES) {
      return query_.unsupported(query_.find({"ties"}, 0), "WITH TIES");
    }
    GRIDFOLD_ASSIGN(select_.offset, bind_count(statement_.limit_offset, 0));
    GRIDFOLD_ASSIGN(select_.limit, bind_count(statement_.limit_count, engine::kNoLimit));
    return std::move(select_);
  }

 private:
  [[nodiscard]] bool is_grouped() const {
    return statement_.n_group_clause > 0 || statement_.having_clause != nullptr || !binder_.aggregates().empty();
  }

  Result<> bind_item(const PgQuery__ResTarget& item) {
    const Place place = std::max(item.location, 0);
    GRIDFOLD_TRY(only_fields(item.base, {"name", "val"}, query_, place));
    if (item.location < 0) return query_.unsupported(place);  // TABLE t, which has no select list.
    GRIDFOLD_ASSIGN(const auto column, binder_.column_name(*item.val));
    const bool has_alias = *item.name != '\0';
    if (column == "*" && !has_alias) {
      for (std::size_t i = 0; i < binder_.scope().fields.size(); ++i) {
        GRIDFOLD_ASSIGN(const Term term, binder_.bind_field(i, place));
        select_.items.push_back({binder_.scope().fields[i].name, term});
      }
    } else {
      GRIDFOLD_ASSIGN(const Term term, binder_.bind(*item.val));
      std::string name = has_alias ? query_.item_alias(place) : column.empty() ? query_.item_text(place) : column;
      select_.items.push_back({std::move(name), {term.id, place}});
      if (has_alias) binder_.aliases.push_back(select_.items.back());
    }
    if (select_.items.size() <= kMaxColumns) return {};
    return query_.fail_at(place, Errc::limit, "a result has at most {} columns", kMaxColumns);
  }

  Result<std::optional<Term>> bind_condition(const Node* node, std::string_view keyword) {
    if (node == nullptr) return std::nullopt;
    GRIDFOLD_ASSIGN(const Term term, binder_.bind_condition(*node));
    return Term{term.id, query_.find({keyword}, query_.find({"from"}, select_.items.back().term.place))};
  }

  // An expression, or the number of an item.
  Result<Term> bind_reference(const Node& node) {
    if (node.node_case != PG_QUERY__NODE__NODE_A_CONST) return binder_.bind(node);
    const std::int32_t* ordinal = integer_literal(node);
    if (ordinal == nullptr || *ordinal < 1 || static_cast<std::size_t>(*ordinal) > select_.items.size()) {
      return query_.fail_at(place_of(node), Errc::bad_input,
                            "give an expression, a name without single quotes, or an item's number from 1 to {}",
                            select_.items.size());
    }
    return select_.items[static_cast<std::size_t>(*ordinal) - 1].term;
  }

  Result<> bind_keys() {
    std::vector<ExpressionId> ids;
    for (const Node* node : Nodes(statement_.group_clause, statement_.n_group_clause)) {
      GRIDFOLD_ASSIGN(const Term key, bind_reference(*node));
      if (std::ranges::count(ids, key.id) > 0) continue;
      if (ids.size() == engine::kMaxGroupKeys) {
        return query_.fail_at(key.place, Errc::limit, "GROUP BY takes at most {} keys", engine::kMaxGroupKeys);
      }
      ids.push_back(key.id);
      select_.keys.push_back(key);
    }
    if (is_grouped()) binder_.group_keys = std::move(ids);
    return {};
  }

  // A name by itself means an alias before it means a column.
  Result<> bind_order(const PgQuery__SortBy& item) {
    const Node& node = *item.node;
    GRIDFOLD_TRY(only_fields(item.base, {"node", "sortby_dir", "sortby_nulls"}, query_, place_of(node)));
    GRIDFOLD_ASSIGN(const auto name, binder_.column_name(node));
    const auto alias = std::find_if(binder_.aliases.rbegin(), binder_.aliases.rend(), [&](const NamedTerm& known) {
      return lower_case(known.name) == name && node.column_ref->n_fields == 1;
    });
    GRIDFOLD_ASSIGN(const Term term, alias != binder_.aliases.rend() ? alias->term : bind_reference(node));
    select_.order.push_back({term, item.sortby_dir == PG_QUERY__SORT_BY_DIR__SORTBY_DESC,
                             item.sortby_nulls == PG_QUERY__SORT_BY_NULLS__SORTBY_NULLS_FIRST});
    return {};
  }

  Result<> break_ties(const TableSchema& table) {
    for (const Term& key : select_.keys) select_.order.push_back({key});
    if (select_.grouped) return {};
    std::vector<std::string_view> names;
    for (const Field& field : table.key) {
      if (field.name != kNodeColumn) names.push_back(field.name);
    }
    names.insert(names.end(), {table.kind == TableKind::text ? kLineNumberColumn : kTimeColumn, kNodeColumn});
    const std::vector<Field>& fields = binder_.scope().fields;
    for (const std::string_view name : names) {
      const auto index = static_cast<std::size_t>(std::ranges::find(fields, name, &Field::name) - fields.begin());
      GRIDFOLD_ASSIGN(const Term term, binder_.bind_field(index, 0));
      select_.order.push_back({term});
    }
    return {};
  }

  Result<std::uint64_t> bind_count(const Node* node, std::uint64_t if_absent) {
    if (node == nullptr) return if_absent;
    GRIDFOLD_ASSIGN(const Term written, binder_.bind(*node));
    GRIDFOLD_ASSIGN(const Term term, binder_.terms.widen(written, ValueType::integer));
    const Constant* count = binder_.terms.constant_of(term);
    if (count == nullptr || count->bits < 0) {
      return query_.fail_at(term.place, Errc::bad_input, "LIMIT and OFFSET take a constant from 0 up");
    }
    return count->null ? if_absent : static_cast<std::uint64_t>(count->bits);
  }

  const PgQuery__SelectStmt& statement_;
  const QueryText& query_;
  Binder& binder_;
  BoundSelect select_;
};

}  // namespace

Result<BoundSelect> bind_select(const PgQuery__SelectStmt& statement, const TableSchema& table, const QueryText& query,
                                Binder& binder) {
  return SelectBinder(statement, query, binder).bind(table);
}

}  // namespace gridfold::sql
