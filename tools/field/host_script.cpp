#include "tools/field/host_script.hpp"

namespace gridfold::field {
namespace {

constexpr std::string_view kHostFunctions =
#include "host_script.inc"
    ;

}  // namespace

std::string host_script(std::string_view lines) {
  return std::string(kHostFunctions) + '\n' + std::string(lines) + '\n';
}

std::string shell_word(std::string_view text) {
  std::string word = "'";
  for (const char letter : text) letter == '\'' ? word += R"('\'')" : word += letter;
  return word + '\'';
}

std::string shell_words(std::span<const std::string> texts) {
  std::string words;
  for (const std::string& text : texts) words += (words.empty() ? "" : " ") + shell_word(text);
  return words;
}

}  // namespace gridfold::field
