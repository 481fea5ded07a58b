// A query's text and its tokens: for errors that point at a word, and for what the parse tree forgets.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "schema/result.hpp"

namespace gridfold::sql {

// The parser recurses without a limit of its own, so both are checked before it runs.
inline constexpr std::size_t kMaxQueryBytes = 64 * std::size_t{1024};
inline constexpr std::size_t kMaxQueryDepth = 400;

inline constexpr std::uint32_t kMaxSelectDepth = 64;  // Binding recurses too, also along the names of WITH.

using Place = std::int32_t;  // A byte offset, as the parse tree gives them.

// libpg_query's errors count characters, from 1.
[[nodiscard]] Place place_of_character(std::string_view text, int character);

class QueryText {
 public:
  [[nodiscard]] static Result<QueryText> scan(std::string text);
  [[nodiscard]] const std::string& text() const { return text_; }

  // "line 1, column 8: <message>", then that line, and a caret under the place.
  template <class... Args>
  [[nodiscard]] Failure fail_at(Place place, Errc code, fmt::format_string<Args...> format, Args&&... args) const {
    return pointing_at(place, fail(code, format, std::forward<Args>(args)...).value());
  }
  [[nodiscard]] Failure pointing_at(Place place, const Error& error) const;

  [[nodiscard]] Failure syntax_error(Place place, std::string_view message) const;

  // "<the word there> is not supported yet", or with `what` in place of the word.
  [[nodiscard]] Failure unsupported(Place place, std::string_view what = {}) const;

  // The first of these lower-case words or signs from `from` on; failing that, `from`.
  [[nodiscard]] Place find(std::initializer_list<std::string_view> words, Place from) const;

  // Where the query is one of these words and then one more: the place of that.
  [[nodiscard]] std::optional<Place> name_after(std::initializer_list<std::string_view> words) const;

  // The name `skipped` tokens after `place`, without quotes. The tree has it in lower case and cut to 63 bytes.
  [[nodiscard]] std::string name_at(Place place, std::size_t skipped = 0) const;

  // Of the item of the select list that starts at `place`: its text, and its last token as a name.
  [[nodiscard]] std::string item_text(Place place) const;
  [[nodiscard]] std::string item_alias(Place place) const;

  struct Token {
    Place begin = 0;
    Place end = 0;
    bool is_operand = false;  // A name that is no keyword, or a literal.
  };
  [[nodiscard]] std::span<const Token> tokens() const { return tokens_; }
  [[nodiscard]] std::string_view spelling(std::size_t token) const;  // Empty past the end.
  [[nodiscard]] bool is_one_of(std::size_t token, std::initializer_list<std::string_view> words) const;
  [[nodiscard]] std::size_t token_at(Place place) const;

 private:
  [[nodiscard]] std::size_t last_of_item(Place place) const;
  [[nodiscard]] Result<> check_depth() const;

  std::string text_;
  std::vector<Token> tokens_;  // Without comments.
};

}  // namespace gridfold::sql
