// The table of commands, from which help, the man page and completion are made. Everyday ones come first.
#include "tools/cli/command.hpp"

namespace gridfold::cli {

Command program() {
  return {.name = "gridfold",
          .summary = "Answers one question over the readings of many gateways, without collecting them first.",
          .examples = {"gridfold demo", "gridfold import readings meters.csv",
                       "gridfold sql 'SELECT meter, sum(kwh) FROM readings GROUP BY meter'"},
          .subcommands = concatenated({
              under("Everyday", import_command(), sql_command(), run_command(), export_command(), jobs_command(),
                    cancel_command(), standing_command(), status_command(), api_command(), doctor_command(),
                    demo_command()),
              under("Setting up", deploy_command(), init_command(), invite_command(), join_command(), agent_command(),
                    config_command()),
              under("Looking after a node", backup_command(), restore_command(), check_command(), salvage_command(),
                    drop_command()),
              under("Looking after the cluster", retire_command(), revoke_command(), voters_command(),
                    recover_command(), forget_command()),
              under(kResearch, trial_command(), lab_command(), sim_command()),
              std::vector{complete_command(), manual_command()},
          })};
}

}  // namespace gridfold::cli
