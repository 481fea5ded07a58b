#include "agent/sql/parse_tree.hpp"

#include <pg_query.h>

#include <algorithm>
#include <cstring>

#include "agent/sql/parser_thread.hpp"
#include "agent/sql/respelling.hpp"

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
  const auto* known = std::ranges::find(kWords, field, &std::pair<std::string_view, std::string_view>::first);
  return known == std::end(kWords) ? from : query.find({known->second}, from);
}

const PgQuery__AConst* literal(const Node& node, PgQuery__AConst__ValCase kind) {
  return node.node_case == PG_QUERY__NODE__NODE_A_CONST && node.a_const->val_case == kind ? node.a_const : nullptr;
}

// Makes the tree's places those of the query as it was written.
void relocate(ProtobufCMessage& message, const Respelling& respelling) {
  for (const ProtobufCFieldDescriptor& field : std::span(message.descriptor->fields, message.descriptor->n_fields)) {
    if (!is_set(message, field)) continue;
    if (std::string_view(field.name) == "location") {
      const Place place = respelling.as_written(member<Place>(message, field.offset));
      std::memcpy(reinterpret_cast<char*>(&message) + field.offset, &place, sizeof place);
    } else if (field.type == PROTOBUF_C_TYPE_MESSAGE && field.label == PROTOBUF_C_LABEL_REPEATED) {
      const std::span items(member<ProtobufCMessage**>(message, field.offset),
                            member<std::size_t>(message, field.quantifier_offset));
      for (ProtobufCMessage* item : items) relocate(*item, respelling);
    } else if (field.type == PROTOBUF_C_TYPE_MESSAGE) {
      relocate(*static_cast<ProtobufCMessage*>(member<void*>(message, field.offset)), respelling);
    }
  }
}

// The parser finds one subquery without an alias at a time. The caller owns the tree.
Result<PgQuery__ParseResult*> parse_respelt(const QueryText& query) {
  Respelling respelling(query);
  for (std::uint32_t aliases = 0;; ++aliases) {
    const std::string text = respelling.text();
    PgQueryProtobufParseResult raw{};
    on_parser_thread([&] { raw = pg_query_parse_protobuf(text.c_str()); });
    const auto release = [](PgQueryProtobufParseResult* result) { pg_query_free_protobuf_parse_result(*result); };
    const std::unique_ptr<PgQueryProtobufParseResult, decltype(release)> owner(&raw);
    if (raw.error == nullptr) {
      const auto* bytes = reinterpret_cast<const std::uint8_t*>(raw.parse_tree.data);
      PgQuery__ParseResult* root = pg_query__parse_result__unpack(nullptr, raw.parse_tree.len, bytes);
      if (root == nullptr) return fail(Errc::limit, "there is no memory to read the query");
      if (!respelling.is_empty()) relocate(root->base, respelling);
      return root;
    }
    const Place place = respelling.as_written(place_of_character(text, raw.error->cursorpos));
    const std::string_view message = raw.error->message;
    if (!message.ends_with("in FROM must have an alias") || aliases == kMaxSelectDepth || !respelling.add_alias(place))
      return query.syntax_error(place, message);
  }
}

}  // namespace

Result<ParseTree> ParseTree::parse(const QueryText& query) {
  GRIDFOLD_ASSIGN(PgQuery__ParseResult* const root, parse_respelt(query));
  ParseTree tree;
  tree.root_.reset(root);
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
