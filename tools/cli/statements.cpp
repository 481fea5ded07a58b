#include "tools/cli/statements.hpp"

#include <algorithm>

#include "agent/sql/query_text.hpp"

namespace gridfold::cli {
namespace {

constexpr std::size_t kOpenEnd = std::string_view::npos;

// Comments nest.
std::size_t end_of_comment(std::string_view text, std::size_t at) {
  for (int depth = 0; at + 1 < text.size();) {
    const int step = text.substr(at, 2) == "/*" ? 1 : text.substr(at, 2) == "*/" ? -1 : 0;
    at += step != 0 ? 2 : 1;
    depth += step;
    if (depth == 0) return at;
  }
  return kOpenEnd;
}

// Of the comment, the quoted text or the byte at `at`; kOpenEnd where the text ends first.
std::size_t end_of_token(std::string_view text, std::size_t at) {
  if (text.substr(at, 2) == "--") return std::min(text.find('\n', at), text.size());
  if (text.substr(at, 2) == "/*") return end_of_comment(text, at);
  if (text[at] != '\'' && text[at] != '"') return at + 1;
  const std::size_t quote = text.find(text[at], at + 1);
  return quote == kOpenEnd ? quote : quote + 1;
}

// Of the first statement. A comment that is still open counts as one.
std::size_t first_word(std::string_view text) {
  std::size_t at = 0;
  while (at < text.size() && (std::string_view(" \t\r\n;").find(text[at]) != kOpenEnd || text.substr(at, 2) == "--" ||
                              (text.substr(at, 2) == "/*" && end_of_comment(text, at) != kOpenEnd))) {
    at = end_of_token(text, at);
  }
  return at;
}

}  // namespace

std::string Statements::take(std::size_t begin, std::size_t end) {
  const auto lines_before = [this](std::size_t at) {
    return static_cast<std::size_t>(std::count(pending_.data(), pending_.data() + at, '\n'));
  };
  line_ = pending_line_ + lines_before(begin);
  pending_line_ += lines_before(end);
  std::string statement = pending_.substr(begin, end - begin);
  pending_.erase(0, end);
  return statement;
}

std::optional<std::string> Statements::next() {
  const std::size_t begin = first_word(pending_);
  for (std::size_t at = begin; at < pending_.size(); at = end_of_token(pending_, at)) {
    if (pending_[at] == ';') return take(begin, at + 1);
  }
  return pending_.size() - begin > sql::kMaxQueryBytes ? take_rest() : std::nullopt;
}

std::optional<std::string> Statements::take_rest() {
  std::string rest = take(first_word(pending_), pending_.size());
  return rest.empty() ? std::nullopt : std::optional(std::move(rest));
}

bool Statements::is_in_statement() const { return first_word(pending_) < pending_.size(); }

}  // namespace gridfold::cli
