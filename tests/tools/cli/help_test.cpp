// Every command's help has an example, and every example is a command line that the parser takes.
#include <algorithm>

#include "tests/support/support.hpp"
#include "tools/cli/help_text.hpp"
#include "tools/cli/parser.hpp"

namespace gridfold::cli {
namespace {

using Words = std::vector<std::string>;

// The arguments of each call of gridfold in a line of shell. A pipe or a redirection ends a call.
std::vector<Words> calls_in(std::string_view line) {
  std::vector<Words> parts{Words(1)};
  char quote = 0;
  for (const char letter : line) {
    if (quote != 0) {
      letter == quote ? void(quote = 0) : parts.back().back().push_back(letter);
    } else if (letter == '"' || letter == '\'') {
      quote = letter;
    } else if (std::string_view("|<>&;").find(letter) != std::string_view::npos) {
      parts.emplace_back(1);
    } else {
      letter == ' ' || letter == '\\' || letter == '\n' ? void(parts.back().emplace_back())
                                                        : parts.back().back().push_back(letter);
    }
  }
  REQUIRE(quote == 0);
  std::vector<Words> calls;
  for (Words& words : parts) {
    std::erase(words, "");
    if (const auto name = std::ranges::find(words, "gridfold"); name != words.end())
      calls.emplace_back(name + 1, words.end());
  }
  return calls;
}

// Each command then only notes that it was reached. Its options point into what the real `run` holds, so that stays.
void disarm(Command& command, const std::string& path, Words& reached) {
  command.run = [path, &reached, real = std::move(command.run)] {
    reached.push_back(path);
    return Result<>();
  };
  for (Command& below : command.subcommands) disarm(below, path + ' ' + below.name, reached);
}

void check_help_of(const Command& command, const std::string& path) {
  if (command.hidden) return;
  INFO(path);
  Words reached;
  for (const std::string& example : command.examples) {
    INFO(example);
    for (const Words& call : calls_in(example)) {
      Command harmless = program();
      disarm(harmless, harmless.name, reached);
      test::must(parse_and_run(harmless, call));
    }
  }
  CHECK(std::ranges::any_of(reached,
                            [&path](const std::string& called) { return (called + ' ').starts_with(path + ' '); }));
  for (const Option& option : command.options) CHECK_MESSAGE(!option.help.empty(), option.name);
  for (const Command& below : command.subcommands) check_help_of(below, path + ' ' + below.name);
}

TEST_CASE("every command has an example, and every example parses") { check_help_of(program(), "gridfold"); }

TEST_CASE("everyday commands and options come first, and research last") {
  const Command table = program();
  const std::string all = help_text(table, "gridfold", false);
  CHECK(all.find("Everyday:\n  import ") < all.find("Setting up:"));
  CHECK(all.find("Research:") > all.find("\n  forget "));
  const std::string run =
      help_text(*std::ranges::find(table.subcommands, "run", &Command::name), "gridfold run", false);
  CHECK(run.find("Examples:") < run.find("\n  --partial"));
  CHECK(run.find("\n  --mapper") < run.find("Research:"));
  CHECK(run.find("Research:") < run.find("\n  --policy"));
}

}  // namespace
}  // namespace gridfold::cli
