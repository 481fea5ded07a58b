// gridfold status: shows the fleet as its coordinator sees it.
#include <memory>

#include "agent/api/messages.hpp"
#include "tools/cli/console.hpp"
#include "tools/cli/format_choice.hpp"
#include "tools/cli/session.hpp"
#include "tools/cli/status_scenario.hpp"
#include "tools/cli/status_text.hpp"

namespace gridfold::cli {
namespace {

struct StatusOptions {
  std::string data;
  std::string format = "table";
};

Result<> show_status(const StatusOptions& options) {
  GRIDFOLD_TRY(check_format(options.format, {"table", "json", "scenario"}));
  GRIDFOLD_ASSIGN(const Session session, open_session(options.data, Access::read));
  GRIDFOLD_ASSIGN(const FleetStatus status, session.service->status());
  if (options.format == "scenario") return status_scenario(status).and_then(write_output);
  return options.format == "json" ? write_output(api::to_json(status)) : write_status(status);
}

}  // namespace

Command status_command() {
  const auto options = std::make_shared<StatusOptions>();
  return {
      .name = "status",
      .summary = "Show the nodes, the coordinator, what each holds, and the links",
      .examples = {"gridfold status", "gridfold status --format json | jq -r .coordinator",
                   "gridfold status --format scenario > fleet.toml"},
      .options = {data_option(options->data),
                  {"--format", "FORMAT", "table (the default), json, or scenario for gridfold sim", &options->format}},
      .run = [options] { return show_status(*options); }};
}

}  // namespace gridfold::cli
