#include "tools/lab/agents.hpp"

#include <sys/wait.h>

#include <csignal>

#include "agent/node/files.hpp"
#include "tools/lab/process.hpp"

namespace gridfold::lab {

Result<> Agents::start(std::size_t node) {
  reap();
  if (running_.contains(node)) return fail(Errc::conflict, "{} is running already", layout_.scenario.nodes[node].name);
  std::vector<std::string> words = layout_.scenario.nodes[node].command;
  const std::filesystem::path program = words.empty() ? program_ : "/usr/bin/env";  // Which searches PATH.
  words.insert(words.end(), {"agent", "--data", layout_.node_folder(node).string()});
  GRIDFOLD_ASSIGN(const pid_t id, spawn({program, std::move(words), layout_.agent_log(node)}));
  running_[node] = id;
  return replace_file(layout_.agent_pid(node), fmt::format("{}\n", id), kWorldReadable);
}

Result<> Agents::kill(std::size_t node) {
  GRIDFOLD_TRY(check_running(node));
  ::kill(running_[node], SIGKILL);
  return {};
}

void Agents::signal_all(int signal) const {
  for (const auto& [node, id] : running_) ::kill(id, signal);
}

void Agents::reap() {
  std::erase_if(running_, [this](const auto& entry) {
    if (::waitpid(entry.second, nullptr, WNOHANG) == 0) return false;
    std::error_code ignored;
    std::filesystem::remove(layout_.agent_pid(entry.first), ignored);
    return true;
  });
}

Result<> Agents::check_running(std::size_t node) const {
  if (running_.contains(node)) return {};
  return fail(Errc::conflict, "{} is not running", layout_.scenario.nodes[node].name);
}

}  // namespace gridfold::lab
