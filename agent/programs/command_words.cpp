#include "agent/programs/command_words.hpp"

namespace gridfold::programs {

Result<std::vector<std::string>> command_words(std::string_view command) {
  std::vector<std::string> words;
  bool in_word = false;
  char quote = 0;
  for (const char letter : command) {
    if (quote == 0 && (letter == ' ' || letter == '\t' || letter == '\n')) {
      in_word = false;
      continue;
    }
    if (quote == 0 && std::string_view("|<>;&").find(letter) != std::string_view::npos) {
      return fail(Errc::usage, R"(no shell reads the command {}; quote the {}, or write sh -c "...")", command, letter);
    }
    if (!in_word) words.emplace_back();
    in_word = true;
    if (quote == 0 ? letter == '"' || letter == '\'' : letter == quote) {
      quote = quote == 0 ? letter : '\0';
    } else {
      words.back() += letter;
    }
  }
  if (quote != 0) return fail(Errc::usage, "the command {} lacks a closing {}", command, quote);
  return words;
}

}  // namespace gridfold::programs
