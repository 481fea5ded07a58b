#include "tools/cli/parser.hpp"

#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>
#include <span>

#include "schema/text.hpp"
#include "tools/cli/console.hpp"
#include "tools/cli/duration_text.hpp"
#include "tools/cli/help_text.hpp"
#include "tools/cli/size_text.hpp"

namespace gridfold::cli {
namespace {

// Each stores what was typed for an option.
Result<> store(const CLI::results_t& /*typed*/, bool& flag) {
  flag = true;
  return {};
}

Result<> store(const CLI::results_t& typed, std::string& text) {
  // Most likely an unset shell variable, where falling back on a default could pick the wrong folder.
  if (typed.back().empty()) return fail(Errc::usage, "the value is empty");
  text = typed.back();
  return {};
}

Result<> store(const CLI::results_t& typed, std::vector<std::string>& list) {
  list = typed;
  return {};
}

Result<> store(const CLI::results_t& typed, std::uint32_t& number) {
  const std::string& text = typed.back();
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return fail(Errc::usage, "{} is not a count", text);
  return {};
}

Result<> store(const CLI::results_t& typed, Duration& span) {
  GRIDFOLD_ASSIGN(span, parse_duration(typed.back()));
  return {};
}

Result<> store(const CLI::results_t& typed, std::optional<std::uint64_t>& bytes) {
  GRIDFOLD_ASSIGN(bytes, parse_size(typed.back()));
  return {};
}

void declare(CLI::App& app, const Option& option) {
  if (std::holds_alternative<bool*>(option.target)) {
    app.add_flag(option.name, option.help)->disable_flag_override();
    return;
  }
  CLI::Option* declared = app.add_option(option.name, CLI::callback_t(), option.help);
  declared->type_name(option.value_name)->required(option.required);
  if (std::holds_alternative<std::vector<std::string>*>(option.target)) {
    declared->take_all();
    if (declared->get_positional()) declared->expected(1, -1)->allow_extra_args();
  }
}

Result<> show_help(const Command& command, const std::string& path) {
  return write_output(help_text(command, path, takes_colour(STDOUT_FILENO)));
}

Failure unexpected_argument(const Command& command, const std::string& path, const std::string& argument) {
  if (argument.size() < 3 || !argument.starts_with('-')) {
    return fail(Errc::usage, "unexpected argument {}; quote one that has spaces, and see {} --help", argument, path);
  }
  std::vector<std::string> names;
  for (const Option& option : command.options) {
    if (option.name.starts_with('-')) names.push_back(option.name);
  }
  const std::string name = argument.substr(0, argument.find('='));
  return fail(Errc::usage, "{} has no option {}; {}", command.name, name, suggest(name, names, "options"));
}

Result<> run_leaf(const Command& command, const std::string& path, std::span<const std::string> arguments) {
  CLI::App app(command.summary, path);
  app.set_help_flag("-h,--help", "Show this help");
  app.allow_extras();
  for (const Option& option : command.options) declare(app, option);

  try {
    app.parse(std::vector<std::string>(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::CallForHelp&) {
    return show_help(command, path);
  } catch (const CLI::ParseError& error) {
    if (app.remaining_size() == 0) return fail(Errc::usage, "{}; see {} --help", error.what(), path);
  }
  for (const std::string& extra : app.remaining()) {
    if (extra != "--") return unexpected_argument(command, path, extra);
  }
  for (const Option& option : command.options) {
    const CLI::results_t& typed = app.get_option(option.name)->results();
    if (typed.empty()) continue;
    const Result<> stored = std::visit([&typed](auto* target) { return store(typed, *target); }, option.target);
    if (!stored) return fail(Errc::usage, "{}: {}", option.name, stored.error().message);
  }
  return command.run();
}

// Only the command that was asked for is ever declared to CLI11, which keeps start-up short.
Result<> dispatch(const Command& command, const std::string& path, std::span<const std::string> arguments) {
  if (command.subcommands.empty()) return run_leaf(command, path, arguments);
  if (arguments.empty()) return fail(Errc::usage, "a command is needed\n\n{}", help_text(command, path, false));

  const std::string& word = arguments.front();
  if (word == "--help" || word == "-h") return show_help(command, path);
  std::vector<std::string> names;
  for (const Command& subcommand : command.subcommands) {
    if (subcommand.name == word) return dispatch(subcommand, fmt::format("{} {}", path, word), arguments.subspan(1));
    if (!subcommand.hidden) names.push_back(subcommand.name);
  }
  if (word.starts_with('-')) return fail(Errc::usage, "the command comes first: {} COMMAND {} ...", path, word);
  for (const Command& group : command.subcommands) {
    if (std::ranges::count(group.subcommands, word, &Command::name) == 0) continue;
    return fail(Errc::usage, "there is no command {0}; did you mean {1} {0}?", word, group.name);
  }
  return fail(Errc::usage, "there is no command {}; {}", word,
              suggest(word, names, "commands") + fmt::format("\n{} --help describes them all", path));
}

}  // namespace

Result<> parse_and_run(const Command& program, std::vector<std::string> arguments) {
  const std::string first = arguments.empty() ? "" : arguments.front();
  if (first == "--version" || first == "-V" || first == "version")
    return write_output(fmt::format("{} {}\n", program.name, GRIDFOLD_VERSION));
  if (first == "help") {
    arguments.erase(arguments.begin());
    arguments.emplace_back("--help");
  }
  return dispatch(program, program.name, arguments);
}

}  // namespace gridfold::cli
