// gridfold agent: runs the node and its API until a signal stops it.
#include <unistd.h>

#include <csignal>
#include <memory>

#include "agent/api/server.hpp"
#include "agent/node/config.hpp"
#include "agent/node/enrolment.hpp"
#include "agent/node/log.hpp"
#include "agent/node/network_api.hpp"
#include "agent/node/node.hpp"
#include "agent/node/service_manager.hpp"
#include "schema/descriptor.hpp"
#include "tools/cli/data_folder.hpp"
#include "tools/cli/folder_owner.hpp"

namespace gridfold::cli {
namespace {

// Threads inherit the mask, so these reach only `sigwait`.
sigset_t block_stop_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

// Returns once the server and then the node have stopped.
Result<> serve(const std::filesystem::path& folder, FolderLock& lock, std::function<void(Error)> on_fatal) {
  GRIDFOLD_ASSIGN(const Config config, load_config(folder));
  raise_descriptor_limit();  // A coordinator or an owner has a connection to every node.
  const sigset_t stop_signals = block_stop_signals();
  GRIDFOLD_ASSIGN(const auto node, open_node({.folder = folder, .agent = true, .on_fatal = std::move(on_fatal)}));
  api::Site site{*node};
  const NetworkApi network_api(folder, config, site);
  GRIDFOLD_ASSIGN(const auto server, api::Server::start(folder, site));
  lock.keep_folder();
  std::string place = config.dial_out_only ? "dialling out only" : "listening on " + config.listen;
  if (!is_enrolled(folder)) place = "in no cluster";
  log_event("{} is ready on {}, {}", config.name, folder.native(), place);

  notify_service_manager("READY=1");
  int signal = 0;
  sigwait(&stop_signals, &signal);
  notify_service_manager("STOPPING=1");
  log_event("{} is stopping", config.name);
  return {};
}

Result<> run_agent(const std::string& data) {
  GRIDFOLD_ASSIGN(const std::filesystem::path folder, choose_folder(data));
  GRIDFOLD_TRY(become_owner_of(folder, RootKeeps::nothing));
  GRIDFOLD_ASSIGN(FolderLock lock, take_folder(folder));
  Result<> outcome;  // Written by the node's thread, and read only after that has ended.
  GRIDFOLD_TRY(serve(folder, lock, [&outcome](Error error) {
    outcome = Failure(std::move(error));
    ::kill(::getpid(), SIGTERM);
  }));
  return outcome;
}

}  // namespace

Command agent_command() {
  const auto data = std::make_shared<std::string>();
  return {.name = "agent",
          .summary = "Run this node's agent in the foreground, until SIGTERM or Ctrl-C",
          .examples = {"gridfold agent", "gridfold agent --data /var/lib/gridfold"},
          .options = {data_option(*data)},
          .run = [data] { return run_agent(*data); }};
}

}  // namespace gridfold::cli
