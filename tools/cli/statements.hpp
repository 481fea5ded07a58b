// Cuts the lines of a script, or those typed into the shell, into statements.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace gridfold::cli {

class Statements {
 public:
  void add(std::string_view text) { pending_ += text; }

  // The next that has ended: with a semicolon outside quotes and comments, or by growing longer than any query may be.
  [[nodiscard]] std::optional<std::string> next();

  // What has not ended, unless it is only space and comments.
  [[nodiscard]] std::optional<std::string> take_rest();
  [[nodiscard]] bool is_in_statement() const;

  [[nodiscard]] std::size_t line() const { return line_; }  // On which the one last given began, from 1.

 private:
  [[nodiscard]] std::string take(std::size_t begin, std::size_t end);

  std::string pending_;
  std::size_t line_ = 1;
  std::size_t pending_line_ = 1;
};

}  // namespace gridfold::cli
