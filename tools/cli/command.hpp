// A command as plain data. Each has a line below and in program.cpp; only parser.cpp knows CLI11.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "schema/result.hpp"
#include "schema/units.hpp"

namespace gridfold::cli {

struct Option {
  std::string name;        // "--tz", or "TABLE" for an argument known by its position.
  std::string value_name;  // "ZONE"; empty for a flag or a positional argument.
  std::string help;

  // Keeps its value unless the option is given. It lives in state that the command's `run` holds on to. A list takes
  // one value each time its option is given, or all the remaining positional arguments. An optional number is a size.
  std::variant<bool*, std::string*, std::vector<std::string>*, std::uint32_t*, Duration*, std::optional<std::uint64_t>*>
      target;
  bool required = false;
  std::string heading;  // In the help; see `under`.
};

struct Command {
  std::string name;
  std::string summary;                // One line, for the list of commands.
  std::vector<std::string> examples;  // Whole command lines.
  std::vector<Option> options;

  // One or the other. An error is printed by the caller, and its code decides the exit status.
  std::function<Result<>()> run;
  std::vector<Command> subcommands;

  std::string heading;  // In the help; see `under`.
  bool hidden = false;  // For the program's own use: left out of help, the man page and completion.
};

inline constexpr std::string_view kResearch = "Research";  // The heading that comes last.

// The commands or options, to be listed under a heading of their own.
template <class Entry, class... More>
[[nodiscard]] std::vector<Entry> under(std::string_view heading, Entry first, More... more) {
  std::vector<Entry> entries{std::move(first), std::move(more)...};
  for (Entry& entry : entries) entry.heading = heading;
  return entries;
}

template <class Entry>
[[nodiscard]] std::vector<Entry> concatenated(std::initializer_list<std::vector<Entry>> lists) {
  std::vector<Entry> all;
  for (const std::vector<Entry>& list : lists) all.insert(all.end(), list.begin(), list.end());
  return all;
}

[[nodiscard]] Command program();  // All of the below.

[[nodiscard]] Command agent_command();
[[nodiscard]] Command api_command();
[[nodiscard]] Command backup_command();
[[nodiscard]] Command cancel_command();
[[nodiscard]] Command check_command();
[[nodiscard]] Command complete_command();
[[nodiscard]] Command config_command();
[[nodiscard]] Command demo_command();
[[nodiscard]] Command deploy_command();
[[nodiscard]] Command doctor_command();
[[nodiscard]] Command drop_command();
[[nodiscard]] Command export_command();
[[nodiscard]] Command forget_command();
[[nodiscard]] Command import_command();
[[nodiscard]] Command init_command();
[[nodiscard]] Command invite_command();
[[nodiscard]] Command jobs_command();
[[nodiscard]] Command join_command();
[[nodiscard]] Command lab_command();
[[nodiscard]] Command manual_command();
[[nodiscard]] Command recover_command();
[[nodiscard]] Command restore_command();
[[nodiscard]] Command retire_command();
[[nodiscard]] Command revoke_command();
[[nodiscard]] Command salvage_command();
[[nodiscard]] Command run_command();
[[nodiscard]] Command sim_command();
[[nodiscard]] Command sql_command();
[[nodiscard]] Command standing_command();
[[nodiscard]] Command status_command();
[[nodiscard]] Command trial_command();
[[nodiscard]] Command voters_command();

}  // namespace gridfold::cli
