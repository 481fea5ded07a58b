#include "agent/sql/query_text.hpp"

#include <pg_query.h>
#include <pg_query/pg_query.pb-c.h>

#include <algorithm>
#include <memory>
#include <span>

#include "agent/sql/hints.hpp"
#include "agent/sql/parser_thread.hpp"
#include "schema/letter_case.hpp"

namespace gridfold::sql {
namespace {

bool starts_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) != 0x80; }

std::size_t characters_in(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::count_if(text, starts_character));
}

// The offset of the character that has `count` before it.
std::size_t skip_characters(std::string_view text, std::size_t count) {
  std::size_t offset = 0;
  while (offset < text.size() && (!starts_character(text[offset]) || count-- > 0)) ++offset;
  return offset;
}

bool is_operand(PgQuery__Token token) {
  return token == PG_QUERY__TOKEN__IDENT || token == PG_QUERY__TOKEN__ICONST || token == PG_QUERY__TOKEN__FCONST ||
         token == PG_QUERY__TOKEN__SCONST;
}

}  // namespace

Place place_of_character(std::string_view text, int character) {
  return static_cast<Place>(skip_characters(text, static_cast<std::size_t>(std::max(character, 1) - 1)));
}

Result<QueryText> QueryText::scan(std::string text) {
  if (text.size() > kMaxQueryBytes) {
    return fail(Errc::limit, "the query is {} bytes long, and the limit is {}: shorten it", text.size(),
                kMaxQueryBytes);
  }
  QueryText query;
  query.text_ = std::move(text);
  if (const auto zero = query.text_.find('\0'); zero != std::string::npos) {
    return query.fail_at(static_cast<Place>(zero), Errc::bad_input, "the query holds a zero byte");
  }
  PgQueryScanResult raw{};
  on_parser_thread([&] { raw = pg_query_scan(query.text_.c_str()); });
  const auto release = [](PgQueryScanResult* result) { pg_query_free_scan_result(*result); };
  const std::unique_ptr<PgQueryScanResult, decltype(release)> owner(&raw);
  if (raw.error != nullptr)
    return query.syntax_error(place_of_character(query.text_, raw.error->cursorpos), raw.error->message);

  auto* scanned = pg_query__scan_result__unpack(nullptr, raw.pbuf.len, reinterpret_cast<std::uint8_t*>(raw.pbuf.data));
  if (scanned == nullptr) return fail(Errc::limit, "there is no memory to read the query");
  for (const PgQuery__ScanToken* token : std::span(scanned->tokens, scanned->n_tokens)) {
    if (token->token == PG_QUERY__TOKEN__SQL_COMMENT || token->token == PG_QUERY__TOKEN__C_COMMENT) continue;
    query.tokens_.push_back({token->start, std::max(token->start, token->end), is_operand(token->token)});
  }
  pg_query__scan_result__free_unpacked(scanned, nullptr);
  GRIDFOLD_TRY(query.check_depth());
  return query;
}

// The tree is no deeper than the operators and keywords within a pair of brackets, plus its deepest inner pair.
Result<> QueryText::check_depth() const {
  struct Level {
    std::size_t outer = 0;
    std::size_t own = 0;
    std::size_t inner = 0;
  };
  std::vector<Level> open(1);
  for (std::size_t token = 0; token < tokens_.size(); ++token) {
    const Level level = open.back();
    if (is_one_of(token, {"(", "["})) {
      open.push_back({.outer = level.outer + level.own + 1});
    } else if (is_one_of(token, {")", "]"}) && open.size() > 1) {
      open.pop_back();
      open.back().inner = std::max(open.back().inner, level.own + level.inner + 1);
    } else if (!tokens_[token].is_operand && !is_one_of(token, {",", ".", "and", "or", "as", "when", "then"})) {
      const bool is_sign = token > 0 && is_one_of(token, {"-"}) && is_one_of(token - 1, {","});
      open.back().own += is_sign ? 0 : 1;
    }
    if (open.back().outer + open.back().own + open.back().inner > kMaxQueryDepth) {
      return fail_at(tokens_[token].begin, Errc::limit,
                     "the query is too deep, with over {} nested or chained operators: simplify it", kMaxQueryDepth);
    }
  }
  return {};
}

Failure QueryText::pointing_at(Place place, const Error& error) const {
  constexpr std::size_t kContext = 60;  // Characters shown on each side, so that the caret stays on a terminal's line.
  const std::string_view text = text_;
  const std::string_view before = text.substr(0, static_cast<std::size_t>(std::max(place, 0)));
  std::string_view left = before.substr(before.rfind('\n') + 1);
  std::string_view right = text.substr(before.size(), text.find('\n', before.size()) - before.size());
  const std::size_t column = characters_in(left);
  left.remove_prefix(skip_characters(left, column - std::min(column, kContext)));
  right = right.substr(0, skip_characters(right, kContext));

  std::string line = std::string(left).append(right);
  std::ranges::replace_if(line, [](unsigned char c) { return c < ' ' || c == 0x7F; }, ' ');
  return fail(error.code, "line {}, column {}: {}\n  {}\n  {}^", std::ranges::count(before, '\n') + 1, column + 1,
              error.message, line, std::string(characters_in(left), ' '));
}

Failure QueryText::syntax_error(Place place, std::string_view message) const {
  constexpr std::size_t kLongest = 120;  // An unclosed quote makes the parser cite all the rest.
  const std::size_t token = token_at(place);
  if (is_one_of(0, {"describe", "summarize", "from", "pivot"})) return unsupported(0);  // DuckDB's own statements.
  for (std::size_t near = token - std::min<std::size_t>(token, 3); near <= token; ++near) {
    if (is_one_of(near, {"qualify", "asof", "exclude", "ignore", "try_cast"})) return unsupported(tokens_[near].begin);
  }
  if (token > 1 && is_one_of(token, {"all"}) && is_one_of(token - 1, {"by"})) return unsupported(place, "ORDER BY ALL");
  const bool is_name = message.starts_with("trailing junk") || is_one_of(token - 1, {"offset"});
  message = message.substr(0, std::min(message.find('\n'), skip_characters(message, kLongest)));
  return fail_at(place, Errc::bad_input, "{}{}", message,
                 is_name                              ? ": if that is a column's name, put it in double quotes"
                 : is_one_of(token - 1, {"interval"}) ? ": quote it, as in INTERVAL '15 minutes'"
                                                      : "");
}

Failure QueryText::unsupported(Place place, std::string_view what) const {
  const std::string_view word = spelling(token_at(place));
  const bool is_of_word = what.empty() || !is_one_of(token_at(place), {"from"});
  return fail_at(place, Errc::unsupported, "{} is not supported yet{}", what.empty() ? word : what,
                 is_of_word ? hint_for(word) : "");
}

Place QueryText::find(std::initializer_list<std::string_view> words, Place from) const {
  for (std::size_t token = token_at(from); token < tokens_.size(); ++token) {
    if (is_one_of(token, words)) return tokens_[token].begin;
  }
  return from;
}

std::optional<Place> QueryText::name_after(std::initializer_list<std::string_view> words) const {
  const bool two_words = tokens_.size() == (is_one_of(2, {";"}) ? 3 : 2);
  return two_words && is_one_of(0, words) ? std::optional(tokens_[1].begin) : std::nullopt;
}

std::string QueryText::name_at(Place place, std::size_t skipped) const {
  const std::string_view word = spelling(token_at(place) + skipped);
  if (!word.starts_with('"')) return std::string(word);
  std::string name;
  for (std::size_t i = 1; i + 1 < word.size(); i += word[i] == '"' ? 2 : 1) name += word[i];
  return name;
}

std::string QueryText::item_text(Place place) const {
  return text_.substr(static_cast<std::size_t>(place),
                      static_cast<std::size_t>(tokens_[last_of_item(place)].end - place));
}

std::string QueryText::item_alias(Place place) const { return name_at(tokens_[last_of_item(place)].begin); }

std::string_view QueryText::spelling(std::size_t token) const {
  if (token >= tokens_.size()) return {};
  const auto begin = static_cast<std::size_t>(tokens_[token].begin);
  return std::string_view(text_).substr(begin, static_cast<std::size_t>(tokens_[token].end) - begin);
}

bool QueryText::is_one_of(std::size_t token, std::initializer_list<std::string_view> words) const {
  return std::ranges::find(words, lower_case(spelling(token))) != words.end();
}

std::size_t QueryText::token_at(Place place) const {
  return static_cast<std::size_t>(std::ranges::lower_bound(tokens_, place, {}, &Token::begin) - tokens_.begin());
}

std::size_t QueryText::last_of_item(Place place) const {
  std::size_t token = token_at(place);
  for (int depth = 0; token + 1 < tokens_.size(); ++token) {
    depth += (is_one_of(token, {"(", "["}) ? 1 : 0) - (is_one_of(token, {")", "]"}) ? 1 : 0);
    const bool takes_a_word = is_one_of(token, {"as", "distinct", ".", "within"}) && !is_one_of(token - 1, {"as", "."});
    const bool starts_clause =
        is_one_of(token + 1, {"from", "where", "group", "having", "window", "union", "order", "limit", "offset"});
    if (depth == 0 && (is_one_of(token + 1, {",", ")", ";"}) || (starts_clause && !takes_a_word))) break;
  }
  return token;
}

}  // namespace gridfold::sql
