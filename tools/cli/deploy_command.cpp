// gridfold deploy: from a list of hosts to a running cluster, over ssh.
#include <algorithm>
#include <memory>

#include "agent/node/roles.hpp"
#include "schema/text.hpp"
#include "tools/cli/activity.hpp"
#include "tools/cli/console.hpp"
#include "tools/cli/enrol_options.hpp"
#include "tools/cli/status_text.hpp"
#include "tools/field/deployment.hpp"
#include "tools/field/host_script.hpp"
#include "tools/field/ssh.hpp"

namespace gridfold::cli {
namespace {

struct DeployOptions {
  std::string list_file;
  std::string packages = "dist";
  field::ListDefaults defaults;
  field::Ssh ssh;
  field::DeployRequest request;
};

Result<> conclude_deployment(const field::DeployOutcome& outcome, std::size_t hosts) {
  if (outcome.failures.empty()) {
    tell(fmt::format("all of the list is up: {}", counted(hosts, "host")));
    if (!outcome.operator_host.empty()) tell(fmt::format("  next: ssh {} sudo gridfold doctor", outcome.operator_host));
    return {};
  }
  std::string lines;
  bool only_silence = true;
  for (const field::HostFailure& failure : outcome.failures) {
    lines += fmt::format("\n  {}: {}", failure.host, failure.error.message);
    only_silence &= failure.error.code == Errc::missing_node;
  }
  return fail(only_silence ? Errc::missing_node : Errc::io,
              "not done on {} of {}; mend that, and run the same command again{}", outcome.failures.size(),
              counted(hosts, "host"), lines);
}

Result<> deploy_list(DeployOptions& options) {
  field::DeployRequest& request = options.request;
  GRIDFOLD_TRY(parse_role(request.role));
  GRIDFOLD_ASSIGN(field::NodeList list, field::read_node_list(options.list_file, options.defaults));
  for (const std::string& note : list.notes) tell(fmt::format("{}: {}", options.list_file, note));
  GRIDFOLD_ASSIGN(request.packages, field::find_packages(options.packages));
  request.nodes = std::move(list.nodes);
  request.recovery_file = options.list_file + ".recovery-key";
  request.call = [&options](const std::string& host, std::string_view lines, std::string_view input) {
    return options.ssh.run_as_root(host, field::host_script(lines), input);
  };

  Activity activity("");
  request.on_event = tell;
  request.on_progress = [&activity](const std::string& label) { activity.set(label); };
  const field::DeployOutcome outcome = field::deploy(request);
  activity.end();
  const Result<> shown = outcome.status ? write_status(*outcome.status) : Result<>();
  return conclude_deployment(outcome, request.nodes.size()).and_then([&shown] { return shown; });
}

}  // namespace

Command deploy_command() {
  const auto options = std::make_shared<DeployOptions>();
  field::DeployRequest& request = options->request;
  return {
      .name = "deploy",
      .summary = "Install gridfold on a list of hosts over ssh, and make them one cluster",
      .examples = {"gridfold deploy hosts.txt --profile raspberry-pi",
                   "gridfold deploy hosts.csv --packages ~/Downloads"},
      .options = {{"FILE", "",
                   "A host on each line, or CSV with the columns host, name, site, role, profile and advertise",
                   &options->list_file, true},
                  {"--packages", "DIR", "The folder of the .debs and tarballs; by default dist", &options->packages},
                  profile_option(options->defaults.profile),
                  {"--role", "ROLE", "Of the hosts that join: member (the default) or operator", &request.role},
                  {"--found", "", "Found a cluster although some hosts do not answer", &request.founds_unseen},
                  {"--ssh-config", "FILE", "In place of your own ~/.ssh/config", &options->ssh.config_file},
                  {"--timeout", "SPAN", "How long a host may be silent; by default 30s", &options->ssh.timeout}},
      .run = [options] { return deploy_list(*options); }};
}

}  // namespace gridfold::cli
