// The gridfold program: its commands, and its exit statuses.
#include <csignal>

#include "tools/cli/console.hpp"
#include "tools/cli/parser.hpp"

namespace gridfold::cli {
namespace {

enum ExitStatus : std::uint8_t { kDone = 0, kFailed = 1, kWrongUsage = 2, kNodeMissing = 3 };

Command program() {
  return {
      .name = "gridfold",
      .summary = "Answers one question over the readings of many gateways, without collecting them first.",
      .examples = {"gridfold import readings meters.csv",
                   "gridfold sql 'SELECT meter, sum(kwh) FROM readings GROUP BY meter'", "gridfold --version"},
      .subcommands = {
          import_command(),  export_command(), drop_command(),    sql_command(),    run_command(),    status_command(),
          doctor_command(),  init_command(),   invite_command(),  join_command(),   agent_command(),  backup_command(),
          restore_command(), check_command(),  salvage_command(), retire_command(), revoke_command(), voters_command(),
          recover_command(), forget_command(), demo_command(),    lab_command(),    sim_command(),
      }};
}

ExitStatus conclude(const Result<>& outcome) {
  if (outcome || is_closed_output(outcome.error())) return kDone;
  tell("gridfold: " + outcome.error().message);
  if (outcome.error().code == Errc::usage) return kWrongUsage;
  return outcome.error().code == Errc::missing_node ? kNodeMissing : kFailed;
}

}  // namespace
}  // namespace gridfold::cli

int main(int argc, char** argv) {
  // A closed pipe and a file-size limit then come back as errors of the write that met them.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  using namespace gridfold::cli;
  return conclude(parse_and_run(program(), {argv + 1, argv + argc}));
}
