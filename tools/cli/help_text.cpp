#include "tools/cli/help_text.hpp"

#include <algorithm>

#include "tools/cli/console.hpp"

namespace gridfold::cli {
namespace {

constexpr std::size_t kHelpWidth = 100;

struct HelpEntry {
  std::string heading;
  std::string term;
  std::string meaning;
};

// Breaks lines at spaces, and indents all but the first.
std::string hanging(std::string_view text, std::size_t indent) {
  const std::size_t room = kHelpWidth - indent;
  std::size_t end = std::min(text.find('\n'), text.size());
  if (end > room) end = std::min(text.rfind(' ', room), end);
  std::string lines(text.substr(0, end));
  if (end < text.size()) lines += '\n' + std::string(indent, ' ') + hanging(text.substr(end + 1), indent);
  return lines;
}

std::vector<HelpEntry> entries_of(const Command& command) {
  std::vector<HelpEntry> entries;
  for (const Command& below : command.subcommands) {
    if (!below.hidden)
      entries.push_back({below.heading.empty() ? "Commands" : below.heading, below.name, below.summary});
  }
  for (const Option& option : command.options) {
    const std::string usual = option.name.starts_with('-') ? "Options" : "Arguments";
    entries.push_back({option.heading.empty() ? usual : option.heading,
                       option.name + (option.value_name.empty() ? "" : " " + option.value_name), option.help});
  }
  return entries;
}

// Headings stand in the order of their first entries, but research comes last.
std::string listed(std::vector<HelpEntry> entries, bool colour) {
  std::ranges::stable_partition(entries, [](const HelpEntry& entry) { return entry.heading != kResearch; });
  std::size_t width = 0;
  for (const HelpEntry& entry : entries) width = std::max(width, entry.term.size());
  std::string text;
  while (!entries.empty()) {
    const std::string heading = entries.front().heading;
    text += fmt::format("\n{}\n", painted(heading + ":", Paint::bold, colour));
    for (const HelpEntry& entry : entries) {
      if (entry.heading == heading)
        text += fmt::format("  {:<{}}  {}\n", entry.term, width, hanging(entry.meaning, width + 4));
    }
    std::erase_if(entries, [&heading](const HelpEntry& entry) { return entry.heading == heading; });
  }
  return text;
}

}  // namespace

std::string usage_of(const Command& command) {
  if (!command.subcommands.empty()) return " COMMAND [OPTIONS]";
  std::string usage;
  for (const Option& option : command.options) {
    if (option.name.starts_with('-')) continue;
    const std::string word =
        option.name + (std::holds_alternative<std::vector<std::string>*>(option.target) ? "..." : "");
    usage += option.required ? " " + word : " [" + word + "]";
  }
  const bool has_named = std::ranges::any_of(command.options, [](const Option& one) { return one.name[0] == '-'; });
  return usage + (has_named ? " [OPTIONS]" : "");
}

std::string help_text(const Command& command, const std::string& path, bool colour) {
  std::string text = fmt::format("{}\n\n{} {}{}\n", hanging(command.summary, 0), painted("Usage:", Paint::bold, colour),
                                 path, usage_of(command));
  if (!command.examples.empty()) text += fmt::format("\n{}\n", painted("Examples:", Paint::bold, colour));
  for (const std::string& example : command.examples) text += fmt::format("  {}\n", example);
  text += listed(entries_of(command), colour);
  if (!command.subcommands.empty()) text += fmt::format("\n`{} COMMAND --help` describes a command.\n", path);
  return text;
}

}  // namespace gridfold::cli
