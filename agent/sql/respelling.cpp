#include "agent/sql/respelling.hpp"

#include <algorithm>

#include "agent/sql/interval.hpp"
#include "schema/letter_case.hpp"

namespace gridfold::sql {

Respelling::Respelling(const QueryText& query) : query_(query) {
  const std::span<const QueryText::Token> tokens = query.tokens();
  for (std::size_t i = 0; i + 2 < tokens.size(); ++i) {
    if (query.is_one_of(i, {"interval"}) &&
        query.spelling(i + 1).find_first_not_of("0123456789.") == std::string_view::npos &&
        find_time_unit(lower_case(query.spelling(i + 2))) != nullptr) {
      insertions_[tokens[i + 1].begin] = "'";
      insertions_[tokens[i + 2].end] = "'";
    }
    if (query.is_one_of(i, {"group"}) && query.is_one_of(i + 1, {"by"}) && query.is_one_of(i + 2, {"all"})) {
      insertions_[tokens[i + 2].end] = " DEFAULT ";
    }
  }
}

bool Respelling::add_alias(Place place) {
  int depth = 0;
  for (std::size_t i = query_.token_at(place); i < query_.tokens().size(); ++i) {
    depth += (query_.is_one_of(i, {"("}) ? 1 : 0) - (query_.is_one_of(i, {")"}) ? 1 : 0);
    if (depth == 0) return insertions_.emplace(query_.tokens()[i].end, " unnamed_subquery ").second;
  }
  return false;
}

std::string Respelling::text() const {
  std::string text = query_.text();
  for (auto last = insertions_.rbegin(); last != insertions_.rend(); ++last) {
    text.insert(static_cast<std::size_t>(last->first), last->second);
  }
  return text;
}

Place Respelling::as_written(Place in_text) const {
  for (const auto& [place, inserted] : insertions_) {
    if (in_text <= place) break;
    in_text = std::max(place, in_text - static_cast<Place>(inserted.size()));
  }
  return in_text;
}

}  // namespace gridfold::sql
