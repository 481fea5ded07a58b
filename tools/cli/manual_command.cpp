// gridfold manual: prints the commands' part of the man page, which firmware-configs/gridfold.1.in surrounds.
#include "tools/cli/command.hpp"
#include "tools/cli/console.hpp"
#include "tools/cli/help_text.hpp"

namespace gridfold::cli {
namespace {

// As one line. Roff would otherwise set quotes and hyphens that a shell does not take.
std::string roff_text(std::string_view text) {
  std::string line = R"(\&)";
  for (const char letter : text) {
    switch (letter) {
      case '\\':
        line += R"(\e)";
        break;
      case '-':
        line += R"(\-)";
        break;
      case '\'':
        line += R"(\(aq)";
        break;
      case '"':
        line += R"(\(dq)";
        break;
      case '`':
        line += R"(\(ga)";
        break;
      case '^':
        line += R"(\(ha)";
        break;
      case '~':
        line += R"(\(ti)";
        break;
      case '\n':
        line += "\n.br\n\\&";
        break;
      default:
        line += letter;
    }
  }
  return line;
}

std::string manual_section(const Command& command, const std::string& path) {
  std::string text = fmt::format(".SS \"{}\"\n{}\n", roff_text(path + usage_of(command)), roff_text(command.summary));
  for (const Option& option : command.options) {
    text += fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", roff_text(option.name), roff_text(option.value_name),
                        roff_text(option.help));
  }
  for (const std::string& example : command.examples) text += fmt::format(".IP $ 2\n{}\n", roff_text(example));
  return text;
}

std::string manual_sections(const Command& group, const std::string& path) {
  std::string text;
  for (const Command& command : group.subcommands) {
    if (command.hidden) continue;
    const std::string whole = fmt::format("{} {}", path, command.name);
    text += manual_section(command, whole) + manual_sections(command, whole);
  }
  return text;
}

}  // namespace

Command manual_command() {
  return {.name = "manual",
          .summary = "Print the commands in roff, for the man page",
          .run = [] { return write_output(manual_sections(program(), "gridfold")); },
          .hidden = true};
}

}  // namespace gridfold::cli
