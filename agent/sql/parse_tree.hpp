// libpg_query's tree, and the check that no part of it goes unread.
#pragma once

#include <pg_query/pg_query.pb-c.h>

#include <initializer_list>
#include <memory>
#include <span>
#include <string_view>

#include "agent/sql/query_text.hpp"

namespace gridfold::sql {

using Node = PgQuery__Node;
using Nodes = std::span<Node* const>;

class ParseTree {
 public:
  // Fails unless `query` is exactly one statement, perhaps after EXPLAIN.
  [[nodiscard]] static Result<ParseTree> parse(const QueryText& query);
  [[nodiscard]] bool is_explained() const {
    return root_->stmts[0]->stmt->node_case == PG_QUERY__NODE__NODE_EXPLAIN_STMT;
  }
  [[nodiscard]] const Node& statement() const {
    return is_explained() ? *root_->stmts[0]->stmt->explain_stmt->query : *root_->stmts[0]->stmt;
  }

 private:
  struct Free {
    void operator()(PgQuery__ParseResult* root) const { pg_query__parse_result__free_unpacked(root, nullptr); }
  };
  std::unique_ptr<PgQuery__ParseResult, Free> root_;
};

// Refuses a message that has any field set beyond `handled`, even one that a later libpg_query adds.
[[nodiscard]] Result<> only_fields(const ProtobufCMessage& message, std::initializer_list<std::string_view> handled,
                                   const QueryText& query, Place place);

// Where a node starts, or for an operator where its sign is; 0 for the kinds of node that do not say.
[[nodiscard]] Place place_of(const Node& node);

// The last part of a name such as pg_catalog.int8; empty where it names any other schema.
[[nodiscard]] std::string_view builtin_name(Nodes parts);

// Null where `node` is no literal of that kind.
[[nodiscard]] const char* text_literal(const Node& node);
[[nodiscard]] const std::int32_t* integer_literal(const Node& node);

}  // namespace gridfold::sql
