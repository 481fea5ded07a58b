// Binds the clauses of a SELECT, with DuckDB's rules for aliases and ordinals, and adds what they do to the relation.
#include "agent/sql/select.hpp"

#include <algorithm>
#include <set>

#include "agent/sql/binder.hpp"
#include "schema/letter_case.hpp"
#include "schema/limits.hpp"

namespace gridfold::sql {
namespace {

using Level = Binder::Level;

bool is_union(const PgQuery__SelectStmt& statement) { return statement.larg != nullptr; }
bool selects_all(const PgQuery__SelectStmt& statement) { return is_union(statement) || statement.n_values_lists > 0; }

class SelectBinder {
 public:
  SelectBinder(const PgQuery__SelectStmt& statement, Place from, Relation input, QueryContext& context)
      : statement_(statement),
        from_(from),
        query_(context.query),
        terms_(context.terms),
        relation_(std::move(input)),
        binder_(context, relation_) {
    binder_.named_windows = {statement.window_clause, statement.n_window_clause};
  }

  Result<Relation> bind() && {
    GRIDFOLD_TRY(bind_clauses());
    GRIDFOLD_TRY(check_clauses());
    if (where_) relation_.filter(where_->id, terms_);
    if (is_grouped()) GRIDFOLD_TRY(add_grouping());
    binder_.add_windows(relation_);
    if (statement_.n_distinct_clause > 0) GRIDFOLD_TRY(add_distinct());
    relation_.order = followed_by(order_, relation_.order);
    GRIDFOLD_TRY(add_limit());
    relation_.columns.clear();
    for (const NamedTerm& item : items_) relation_.columns.push_back({.name = item.name, .id = item.term.id});
    return std::move(relation_);
  }

 private:
  [[nodiscard]] bool is_grouped() const {
    return statement_.n_group_clause > 0 || statement_.having_clause != nullptr || binder_.has_aggregates();
  }

  Result<> bind_clauses() {
    if (selects_all(statement_)) items_ = binder_.all_columns("", from_);
    for (const Node* item : Nodes(statement_.target_list, statement_.n_target_list))
      GRIDFOLD_TRY(bind_item(*item->res_target));
    if (items_.empty())
      return query_.fail_at(from_, Errc::bad_input, "name the columns to select, or write * FROM a table");
    GRIDFOLD_ASSIGN(where_, bind_condition(statement_.where_clause, "where"));
    for (const Node* node : Nodes(statement_.group_clause, statement_.n_group_clause)) GRIDFOLD_TRY(bind_key(*node));
    if (is_grouped()) binder_.group_keys = keys_;
    GRIDFOLD_ASSIGN(having_, bind_condition(statement_.having_clause, "having"));
    for (const Node* item : Nodes(statement_.sort_clause, statement_.n_sort_clause))
      GRIDFOLD_TRY(bind_order(*item->sort_by));
    for (const Node* node : Nodes(statement_.distinct_clause, statement_.n_distinct_clause)) {
      if (node->node_case == PG_QUERY__NODE__NODE__NOT_SET) continue;
      GRIDFOLD_ASSIGN(const Term key, bind_result(*node));
      order_terms_.push_back(key);
      distinct_on_.push_back(key.id);
    }
    if (is_grouped()) binder_.group_keys = keys_;
    return {};
  }

  // GROUP BY ALL comes as DEFAULT, and means the items that have no aggregate.
  Result<> bind_key(const Node& node) {
    if (node.node_case == PG_QUERY__NODE__NODE_SET_TO_DEFAULT) {
      for (const NamedTerm& item : items_) {
        if (terms_.constant_of(item.term) == nullptr && binder_.check(item.term, Level::rows))
          GRIDFOLD_TRY(add_key(keys_, item.term));
      }
      return {};
    }
    GRIDFOLD_ASSIGN(const Term key, bind_reference(node));
    GRIDFOLD_TRY(binder_.check(key, Level::rows));
    return add_key(keys_, key);
  }

  [[nodiscard]] Result<> check_clauses() const {
    if (where_) GRIDFOLD_TRY(binder_.check(*where_, Level::rows));
    if (having_) GRIDFOLD_TRY(binder_.check(*having_, Level::groups));
    for (const NamedTerm& item : items_) GRIDFOLD_TRY(binder_.check(item.term, Level::result));
    for (const Term& term : order_terms_) GRIDFOLD_TRY(binder_.check(term, Level::result));
    return binder_.check_calls();
  }

  Result<> bind_item(const PgQuery__ResTarget& item) {
    const Place place = std::max(item.location, 0);
    GRIDFOLD_TRY(only_fields(item.base, {"name", "val"}, query_, place));
    if (item.location < 0) return query_.unsupported(place);  // TABLE t, which has no select list.
    GRIDFOLD_ASSIGN(const ColumnName column, binder_.column_name(*item.val));
    const bool has_alias = *item.name != '\0';
    if (column.name == "*" && !has_alias) {
      std::ranges::move(binder_.all_columns(column.table, place), std::back_inserter(items_));
    } else {
      GRIDFOLD_ASSIGN(const Term term, binder_.bind(*item.val));
      std::string name = has_alias             ? query_.item_alias(place)
                         : column.name.empty() ? query_.item_text(place)
                                               : column.name;
      items_.push_back({std::move(name), {term.id, place}});
      if (has_alias) binder_.aliases.push_back(items_.back());
    }
    if (items_.size() <= kMaxColumns) return {};
    return query_.fail_at(place, Errc::limit, "a result has at most {} columns", kMaxColumns);
  }

  Result<std::optional<Term>> bind_condition(const Node* node, std::string_view keyword) {
    if (node == nullptr) return std::nullopt;
    GRIDFOLD_ASSIGN(const Term term, binder_.bind_condition(*node));
    return Term{term.id, query_.find({keyword}, from_)};
  }

  // An expression, or the number of an item.
  Result<Term> bind_reference(const Node& node) {
    if (node.node_case != PG_QUERY__NODE__NODE_A_CONST) return binder_.bind(node);
    const std::int32_t* ordinal = integer_literal(node);
    if (ordinal == nullptr || *ordinal < 1 || static_cast<std::size_t>(*ordinal) > items_.size()) {
      return query_.fail_at(place_of(node), Errc::bad_input,
                            "give an expression, a name without single quotes, or an item's number from 1 to {}",
                            items_.size());
    }
    return items_[static_cast<std::size_t>(*ordinal) - 1].term;
  }

  [[nodiscard]] Result<> add_key(Ids& keys, const Term& key) const {
    if (std::ranges::count(keys, key.id) == 0) keys.push_back(key.id);
    if (keys.size() <= engine::kMaxGroupKeys) return {};
    return query_.fail_at(key.place, Errc::limit, "GROUP BY and DISTINCT take at most {} keys", engine::kMaxGroupKeys);
  }

  // A name by itself means an alias, and then another item, before it means a column.
  Result<Term> bind_result(const Node& node) {
    GRIDFOLD_ASSIGN(const ColumnName name, binder_.column_name(node));
    const auto is_named = [&](const NamedTerm& known) {
      return name.table.empty() && lower_case(known.name) == name.name;
    };
    const auto alias = std::find_if(binder_.aliases.rbegin(), binder_.aliases.rend(), is_named);
    const auto other = std::ranges::find_if(items_, is_named);
    return alias != binder_.aliases.rend() ? alias->term : other != items_.end() ? other->term : bind_reference(node);
  }

  Result<> bind_order(const PgQuery__SortBy& item) {
    GRIDFOLD_ASSIGN(const Term term, bind_result(*item.node));
    GRIDFOLD_ASSIGN(order_.emplace_back(), binder_.sort_key(term, item));
    order_terms_.push_back(term);
    return {};
  }

  Result<> add_grouping() {
    if (keys_.empty() && !binder_.has_aggregates()) {
      return query_.fail_at(query_.find({"having"}, from_), Errc::bad_input, "HAVING needs groups: use WHERE for rows");
    }
    return binder_.add_grouping(relation_, having_);
  }

  // The first row of each set of keys, in the order of ORDER BY.
  Result<> add_distinct_on() {
    GRIDFOLD_ASSIGN(const engine::WindowCall numbering, terms_.window_call("row_number", {}, from_));
    GRIDFOLD_ASSIGN(const Term number, terms_.slot(ValueType::integer, from_));
    GRIDFOLD_ASSIGN(const Term is_first, terms_.call("=", {number, terms_.integer(1, from_)}, from_));
    relation_.add(WindowRows{
        {.partition = distinct_on_, .calls = {numbering}}, {number.id}, followed_by(order_, relation_.order)});
    relation_.filter(is_first.id, terms_);
    return {};
  }

  Result<> add_distinct() {
    if (!distinct_on_.empty()) return add_distinct_on();
    Ids keys;
    for (const NamedTerm& item : items_) GRIDFOLD_TRY(add_key(keys, item.term));
    for (const Term& term : order_terms_) {
      if (terms_.slots_in(term.id, keys).empty()) continue;
      return query_.fail_at(term.place, Errc::bad_input, "with DISTINCT, ORDER BY can use only what is selected");
    }
    relation_.group({.keys = std::move(keys)}, {});
    return {};
  }

  Result<> add_limit() {
    if (statement_.limit_option == PG_QUERY__LIMIT_OPTION__LIMIT_OPTION_WITH_TIES) {
      return query_.unsupported(query_.find({"ties"}, from_), "WITH TIES");
    }
    GRIDFOLD_ASSIGN(const auto offset, binder_.bind_count(statement_.limit_offset));
    GRIDFOLD_ASSIGN(const auto limit, binder_.bind_count(statement_.limit_count));
    if (offset || limit) relation_.limit(offset.value_or(0), limit.value_or(engine::kNoLimit));
    return {};
  }

  const PgQuery__SelectStmt& statement_;
  Place from_;
  const QueryText& query_;
  Terms& terms_;
  Relation relation_;
  Binder binder_;

  // A term's place is where its item or clause starts.
  std::vector<NamedTerm> items_;
  std::optional<Term> where_;
  Ids keys_;
  std::optional<Term> having_;
  std::vector<Term> order_terms_;
  Order order_;
  Ids distinct_on_;
};

Result<> name_queries(const PgQuery__WithClause& with, QueryContext& context) {
  GRIDFOLD_TRY(only_fields(with.base, {"ctes"}, context.query, with.location));
  std::set<std::string> names;
  for (const Node* node : Nodes(with.ctes, with.n_ctes)) {
    const PgQuery__CommonTableExpr& named = *node->common_table_expr;
    GRIDFOLD_TRY(only_fields(named.base, {"ctename", "aliascolnames", "ctematerialized", "ctequery"}, context.query,
                             named.location));
    if (named.ctequery->node_case != PG_QUERY__NODE__NODE_SELECT_STMT) {
      return context.query.unsupported(named.location, "anything but SELECT in WITH");
    }
    if (!names.insert(lower_case(context.query.name_at(named.location))).second)
      return context.query.fail_at(named.location, Errc::bad_input, "WITH gives this name twice");
    context.named_queries.push_back(&named);
  }
  return {};
}

}  // namespace

Result<Relation> bind_select(const PgQuery__SelectStmt& statement, Place place, QueryContext& context) {
  const QueryText& query = context.query;
  GRIDFOLD_TRY(only_fields(statement.base,
                           {"distinct_clause", "target_list", "from_clause", "where_clause", "group_clause",
                            "having_clause", "window_clause", "sort_clause", "limit_offset", "limit_count",
                            "limit_option", "with_clause", "values_lists", "op", "all", "larg", "rarg"},
                           query, place));
  if (++context.depth > kMaxSelectDepth) {
    return query.fail_at(place, Errc::limit,
                         "the query is too deep, with over {} SELECTs within each other: simplify it", kMaxSelectDepth);
  }
  const std::size_t outer_names = context.named_queries.size();
  if (statement.with_clause != nullptr) GRIDFOLD_TRY(name_queries(*statement.with_clause, context));
  const Nodes items(statement.target_list, statement.n_target_list);
  const Nodes tables(statement.from_clause, statement.n_from_clause);
  const Place from = tables.empty() ? place : query.find({"from"}, items.empty() ? place : place_of(*items.back()));
  GRIDFOLD_ASSIGN(Relation input, is_union(statement) ? bind_union(statement, place, context)
                                  : tables.empty()
                                      ? bind_values({statement.values_lists, statement.n_values_lists}, place, context)
                                      : bind_from(tables, from, context));
  Result<Relation> relation = SelectBinder(statement, from, std::move(input), context).bind();
  context.named_queries.resize(outer_names);
  --context.depth;
  return relation;
}

}  // namespace gridfold::sql
