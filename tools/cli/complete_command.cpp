// gridfold complete: what may be typed next, for the scripts in firmware-configs/completion.
#include <algorithm>
#include <memory>
#include <span>

#include "tools/cli/command.hpp"
#include "tools/cli/console.hpp"

namespace gridfold::cli {
namespace {

// A line of NAME:MEANING for each command or option that the last word begins. None where it is an argument or a value.
std::string completions(const Command& command, std::span<const std::string> words) {
  if (words.size() > 1 && !command.subcommands.empty()) {
    const auto below = std::ranges::find(command.subcommands, words.front(), &Command::name);
    return below == command.subcommands.end() ? "" : completions(*below, words.subspan(1));
  }
  const std::string typed = words.empty() ? "" : words.back();
  std::string lines;
  const auto offer = [&](const std::string& name, std::string_view meaning) {
    if (name.starts_with(typed)) lines += fmt::format("{}:{}\n", name, meaning.substr(0, meaning.find('\n')));
  };
  for (const Command& below : command.subcommands) {
    if (!below.hidden) offer(below.name, below.summary);
  }
  if (!typed.starts_with('-')) return lines;
  for (const Option& option : command.options) offer(option.name, option.help);
  offer("--help", "Describe this command");
  return lines;
}

}  // namespace

Command complete_command() {
  const auto words = std::make_shared<std::vector<std::string>>();
  return {.name = "complete",
          .summary = "List what the last word may become, for a shell",
          .examples = {"gridfold complete -- lab up --n"},
          .options = {{"WORD", "", "What follows gridfold, up to the cursor", words.get()}},
          .run = [words] { return write_output(completions(program(), *words)); },
          .hidden = true};
}

}  // namespace gridfold::cli
