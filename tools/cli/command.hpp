// A command as plain data. Each has a line below and in main.cpp; only parser.cpp knows CLI11.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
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
};

struct Command {
  std::string name;
  std::string summary;                // One line, for the list of commands.
  std::vector<std::string> examples;  // Whole command lines.
  std::vector<Option> options;

  // One or the other. An error is printed by the caller, and its code decides the exit status.
  std::function<Result<>()> run;
  std::vector<Command> subcommands;
};

[[nodiscard]] Command agent_command();
[[nodiscard]] Command backup_command();
[[nodiscard]] Command check_command();
[[nodiscard]] Command demo_command();
[[nodiscard]] Command doctor_command();
[[nodiscard]] Command drop_command();
[[nodiscard]] Command export_command();
[[nodiscard]] Command forget_command();
[[nodiscard]] Command import_command();
[[nodiscard]] Command init_command();
[[nodiscard]] Command invite_command();
[[nodiscard]] Command join_command();
[[nodiscard]] Command lab_command();
[[nodiscard]] Command recover_command();
[[nodiscard]] Command restore_command();
[[nodiscard]] Command retire_command();
[[nodiscard]] Command revoke_command();
[[nodiscard]] Command salvage_command();
[[nodiscard]] Command run_command();
[[nodiscard]] Command sim_command();
[[nodiscard]] Command sql_command();
[[nodiscard]] Command status_command();
[[nodiscard]] Command voters_command();

}  // namespace gridfold::cli
