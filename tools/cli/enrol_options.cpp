#include "tools/cli/enrol_options.hpp"

#include "tools/cli/console.hpp"
#include "tools/cli/data_folder.hpp"

namespace gridfold::cli {

std::vector<Option> with_enrol_options(std::vector<Option> arguments, EnrolOptions& options) {
  arguments.insert(
      arguments.end(),
      {data_option(options.data),
       {"--name", "NAME", "The node's name in the cluster; by default the host's", &options.name},
       {"--listen", "ADDRESS", "The IP:PORT to listen on; by default " + Config().listen, &options.listen},
       {"--advertise", "ADDRESS", "The HOST:PORT at which other nodes reach this one", &options.advertise},
       {"--dial-out-only", "", "Open no port: for a node behind NAT or a firewall", &options.dial_out_only},
       {"--monthly-mb", "N", "The link is metered: keep quiet, and within N MB a month", &options.monthly_mb},
       {"--site", "SITE", "The place that the node shares with its close neighbours", &options.site}});
  return arguments;
}

Result<> enrol(const EnrolOptions& options, std::string_view done, const EnrolStep& step) {
  GRIDFOLD_ASSIGN(const std::filesystem::path folder, choose_folder(options.data));
  GRIDFOLD_ASSIGN(FolderLock lock, take_folder(folder));
  GRIDFOLD_ASSIGN(Config config, load_config(folder));
  if (!options.name.empty()) config.name = options.name;
  if (!options.listen.empty()) config.listen = options.listen;
  if (!options.advertise.empty()) config.advertise = options.advertise;
  if (!options.site.empty()) config.site = options.site;
  config.dial_out_only |= options.dial_out_only;
  if (options.monthly_mb != 0) config.monthly_mb = options.monthly_mb;

  GRIDFOLD_ASSIGN(config, step(folder, config));
  lock.keep_folder();
  const std::string reach =
      config.dial_out_only ? "it will only dial out" : "other nodes will reach it at " + config.advertise;
  tell(fmt::format("{} {}; {}\nstart its agent: {}", config.name, done, reach, start_command(folder)));
  return {};
}

}  // namespace gridfold::cli
