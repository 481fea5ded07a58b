#include "agent/sql/parse_tree.hpp"

#include <pg_query.h>

#include <algorithm>
#include <cstring>

#include "agent/sql/parser_thread.hpp"

namespace gridfold::sql {
namespace {

template <class T>
T member(const ProtobufCMessage& message, unsigned offset) {
  T value;
  std::memcpy(static_cast<void*>(&value), reinterpret_cast<const char*>(&message) + offset, sizeof(T));
  return value;
}

bool is_set(const ProtobufCMessage& message, const ProtobufCFieldDescriptor& field) {
  if (field.label == PROTOBUF_C_LABEL_REPEATED) return member<std::size_t>(message, field.quantifier_offset) > 0;
  if ((field.flags & PROTOBUF_C_FIELD_FLAG_ONEOF) != 0) {
    return member<std::uint32_t>(message, field.quantifier_offset) == field.id;
  }
  switch (field.type) {
    case PROTOBUF_C_TYPE_MESSAGE:
      return member<const void*>(message, field.offset) != nullptr;
    case PROTOBUF_C_TYPE_STRING:
      return *member<const char*>(message, field.offset) != '\0';
    case PROTOBUF_C_TYPE_ENUM:
      return member<std::int32_t>(message, field.offset) > 1;  // 0 is undefined, and 1 is the plain case.
    default:
      return member<std::int32_t>(message, field.offset) != 0;
  }
}

// Most clauses have no place in the tree, so their word is looked up in the text.
Place place_of_field(std::string_view field, const QueryText& query, Place from) {
  static constexpr std::pair<std::string_view, std::string_view> kWords[] = {{"group_distinct", "distinct"},
                                                                             {"agg_distinct", "distinct"},
                                                                             {"into_clause", "into"},
                                                                             {"values_lists", "values"},
                                                                             {"locking_clause", "for"},
                                                                             {"recursive", "recursive"},
                                                                             {"lateral", "lateral"},
                                                                             {"is_natural", "natural"},
                                                                             {"agg_filter", "filter"},
                                                                             {"over", "over"},
                                                                             {"agg_order", "order"},
                                                                             {"agg_within_group", "within"},
                                                                             {"use_op", "using"},
                                                                             {"alias", "as"},
                                                                             {"join_using_alias", "as"},
                                                                             {"typmods", "("},
                                                                             {"array_bounds", "["}};
  if (field == "op") return query.find({"union", "intersect", "except"}, from);
  const auto* known = std::ranges::find(kWords, field, &std::pair<std::string_view, std::string_view>::first);
  return known == std::end(kWords) ? from : query.find({known->second}, from);
}

const PgQuery__AConst* literal(const Node& node, PgQuery__AConst__ValCase kind) {
  return node.node_case == PG_QUERY__NODE__NODE_A_CONST && node.a_const->val_case == kind ? node.a_const : nullptr;
}

}  // namespace

Result<ParseTree> ParseTree::parse(const QueryText& query) {
  PgQueryProtobufParseResult raw{};
  on_parser_thread([&] { raw = pg_query_parse_protobuf(query.text().c_str()); });
  const auto release = [](PgQueryProtobufParseResult* result) { pg_query_free_protobuf_parse_result(*result); };
  const std::unique_ptr<PgQueryProtobufParseResult, decltype(release)> owner(&raw);
  if (raw.error != nullptr) return query.syntax_error(raw.error->cursorpos, raw.error->message);

  ParseTree tree;
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(raw.parse_tree.data);
  tree.root_.reset(pg_query__parse_result__unpack(nullptr, raw.parse_tree.len, bytes));
  if (!tree.root_) return fail(Errc::limit, "there is no memory to read the query");
  const std::span statements(tree.root_->stmts, tree.root_->n_stmts);
  if (statements.empty()) return fail(Errc::bad_input, "the query is empty: try SELECT count(*) FROM a table");
  if (statements.size() > 1) {
    return query.fail_at(query.find({";"}, 0), Errc::unsupported, "give one statement at a time");
  }
  if (tree.is_explained() && statements[0]->stmt->explain_stmt->n_options > 0) {
    return query.unsupported(query.find({"analyze", "analyse", "verbose", "("}, 0), "an option of EXPLAIN");
  }
  return tree;
}

Result<> only_fields(const ProtobufCMessage& message, std::initializer_list<std::string_view> handled,
                     const QueryText& query, Place place) {
  for (const ProtobufCFieldDescriptor& field : std::span(message.descriptor->fields, message.descriptor->n_fields)) {
    const std::string_view name = field.name;
    if (name == "location" || !is_set(message, field) || std::ranges::find(handled, name) != handled.end()) continue;
    return query.unsupported(place_of_field(name, query, place));
  }
  return {};
}

Place place_of(const Node& node) {
  const auto* choice = protobuf_c_message_descriptor_get_field(node.base.descriptor, node.node_case);
  if (choice == nullptr) return 0;
  const auto* message = static_cast<const ProtobufCMessage*>(member<const void*>(node.base, choice->offset));
  const auto* location = protobuf_c_message_descriptor_get_field_by_name(message->descriptor, "location");
  return location == nullptr ? 0 : std::max(member<Place>(*message, location->offset), 0);
}

std::string_view builtin_name(Nodes parts) {
  const bool builtin =
      parts.size() == 1 || (parts.size() == 2 && std::strcmp(parts[0]->string->sval, "pg_catalog") == 0);
  return builtin ? parts.back()->string->sval : "";
}

const char* text_literal(const Node& node) {
  const PgQuery__AConst* constant = literal(node, PG_QUERY__A__CONST__VAL_SVAL);
  return constant == nullptr ? nullptr : constant->sval->sval;
}

const std::int32_t* integer_literal(const Node& node) {
  const PgQuery__AConst* constant = literal(node, PG_QUERY__A__CONST__VAL_IVAL);
  return constant == nullptr ? nullptr : &constant->ival->ival;
}

}  // namespace gridfold::sql
