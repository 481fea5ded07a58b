#include "tools/lab/lab.hpp"

#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <thread>

#include "agent/api/client.hpp"
#include "agent/node/enrolment.hpp"
#include "coordinator/election/office.hpp"
#include "schema/text.hpp"
#include "tools/lab/control.hpp"
#include "tools/lab/layout.hpp"
#include "tools/lab/process.hpp"

namespace gridfold::lab {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr Duration kPatience = 90s;       // For any one step, on the slowest links and a busy machine.
constexpr Duration kRejoinPatience = 3s;  // A node that is started may have no coordinator to find.
constexpr Duration kPollGap = 10ms;
constexpr int kAddressTries = 3;
constexpr std::size_t kNodesAsked = 8;  // Whether the fleet has formed. Each answer is as large as the fleet.

Result<> wait_until(std::string_view what, const std::function<Result<bool>()>& is_done,
                    Duration patience = kPatience) {
  const Instant deadline = std::chrono::steady_clock::now() + patience;
  while (true) {
    GRIDFOLD_ASSIGN(const bool done, is_done());
    if (done) return {};
    if (std::chrono::steady_clock::now() > deadline) {
      return fail(Errc::io, "waited {} in vain for {}", format_duration(patience), what);
    }
    std::this_thread::sleep_for(kPollGap);
  }
}

Result<> check_running(const Layout& layout, std::size_t node) {
  if (send_order(layout.folder, {Verb::check_running, node})) return {};
  return fail(Errc::io, "{} has stopped: {}", layout.scenario.nodes[node].name, last_words(layout.agent_log(node)));
}

Result<std::unique_ptr<Service>> await_agent(const Layout& layout, std::size_t node) {
  std::unique_ptr<Service> agent;
  GRIDFOLD_TRY(wait_until(layout.scenario.nodes[node].name + " to start", [&]() -> Result<bool> {
    GRIDFOLD_ASSIGN(agent, api::connect(layout.node_folder(node)));
    GRIDFOLD_TRY(check_running(layout, node));
    return agent != nullptr;
  }));
  return agent;
}

bool is_ready(const FleetStatus& status, const Scenario& scenario) {
  const auto dialable = std::ranges::count(scenario.nodes, false, &ScenarioNode::dial_out_only);
  const std::size_t most = std::min(static_cast<std::size_t>(dialable), election::kMaxVoters);
  const std::size_t voters_wanted = most % 2 == 1 ? most : most - 1;
  const auto is_up = [&](const ScenarioNode& wanted) {
    const auto node = std::ranges::find(status.nodes, wanted.name, &NodeStatus::name);
    return node != status.nodes.end() && node->up && node->vitals;
  };
  const auto voters = static_cast<std::size_t>(std::ranges::count(status.nodes, true, &NodeStatus::voter));
  return status.coordinator && voters >= voters_wanted && std::ranges::all_of(scenario.nodes, is_up);
}

// The place of the first node that can be dialled, or the count of nodes.
std::size_t founder_of(const Scenario& scenario) {
  return static_cast<std::size_t>(std::ranges::find(scenario.nodes, false, &ScenarioNode::dial_out_only) -
                                  scenario.nodes.begin());
}

// One run of `up`.
class Builder {
 public:
  Builder(const UpOptions& options, Layout layout) : options_(options), layout_(std::move(layout)) {}

  Result<RunningLab> create() {
    GRIDFOLD_ASSIGN(RunningLab lab, start_supervisor_anywhere(kAddressTries));
    GRIDFOLD_TRY(enrol_all());
    GRIDFOLD_TRY(start_agents(founder_of(layout_.scenario)));
    return lab;
  }

  Result<RunningLab> bring_back() {
    GRIDFOLD_ASSIGN(RunningLab lab, start_supervisor());
    GRIDFOLD_TRY(start_agents(std::nullopt));
    return lab;
  }

 private:
  Result<> check_wanted() const {
    if (options_.interrupted()) return fail(Errc::cancelled, "interrupted; the lab is not up");
    return {};
  }

  // The supervisor claims its addresses by binding them, so two labs cannot both get the same.
  Result<RunningLab> start_supervisor_anywhere(int tries) {
    layout_.addresses = Addresses::random();
    GRIDFOLD_TRY(layout_.save());
    Result<RunningLab> lab = start_supervisor();
    if (lab || tries == 1) return lab;
    return start_supervisor_anywhere(tries - 1);
  }

  Result<RunningLab> start_supervisor() const {
    std::array<int, 2> ends{};
    if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
      return fail_errno("cannot start the lab");
    Descriptor ours(ends[0]);
    const Descriptor theirs(ends[1]);
    const fs::path log = own_folder(layout_.folder) / "supervisor.log";
    GRIDFOLD_ASSIGN(const pid_t id, spawn({options_.program, {"lab", "supervise", layout_.folder}, log, theirs.get()}));
    RunningLab lab(id, std::move(ours));
    GRIDFOLD_TRY(wait_until("the lab's supervisor", [&]() -> Result<bool> {
      if (lab.has_ended()) return fail(Errc::io, "cannot start the lab: {}", last_words(log));
      return send_order(layout_.folder, {Verb::greet}).has_value();
    }));
    return lab;
  }

  [[nodiscard]] Config config_of(std::size_t place) const {
    const ScenarioNode& node = layout_.scenario.nodes[place];
    const std::string host = layout_.addresses.host(place);
    return {.name = node.name,
            .site = node.site,
            .listen = fmt::format("{}:{}", host, layout_.addresses.agent_port()),
            .advertise = fmt::format("{}:{}", host, layout_.addresses.shaper_port()),
            .dial_from = host,
            .dial_out_only = node.dial_out_only,
            .threads = node.threads,
            .cpu_share = node.cpu_share,
            .programs = {.accept_shipped = true},
            .sources = {.toml = options_.sources},
            .api = {.listen = "127.0.0.1:0"}};
  }

  Result<> enrol_all() const {
    const std::size_t first = founder_of(layout_.scenario);
    GRIDFOLD_TRY(found_cluster(layout_.node_folder(first), config_of(first)));
    GRIDFOLD_TRY(send_order(layout_.folder, {Verb::start, first}));
    GRIDFOLD_ASSIGN(const auto founder, await_agent(layout_, first));
    for (std::size_t node = 0; node < layout_.scenario.nodes.size(); ++node) {
      if (node == first) continue;
      GRIDFOLD_TRY(check_wanted());
      GRIDFOLD_ASSIGN(const std::string invitation, founder->invite({kPatience, "operator"}));
      Config unshaped = config_of(node);  // Joining from outside the lab's addresses saves ten round trips a node.
      unshaped.dial_from = "127.0.0.1";
      GRIDFOLD_TRY(join_cluster(layout_.node_folder(node), unshaped, invitation));
      GRIDFOLD_TRY(save_config(layout_.node_folder(node), config_of(node)));
    }
    return {};
  }

  Result<> start_agents(std::optional<std::size_t> running) const {
    const std::size_t count = layout_.scenario.nodes.size();
    for (std::size_t node = 0; node < count; ++node) {
      if (node != running) GRIDFOLD_TRY(send_order(layout_.folder, {Verb::start, node}));
    }
    for (std::size_t node = 0; node < count; ++node) {
      GRIDFOLD_ASSIGN(const auto agent, await_agent(layout_, node));
      if (node >= kNodesAsked) continue;
      GRIDFOLD_TRY(wait_until("the fleet to form", [&]() -> Result<bool> {
        GRIDFOLD_TRY(check_wanted());
        const Result<FleetStatus> status = agent->status();
        if (status && is_ready(*status, layout_.scenario)) return true;
        for (std::size_t other = 0; other < count; ++other) GRIDFOLD_TRY(check_running(layout_, other));
        return false;
      }));
    }
    return {};
  }

  const UpOptions& options_;
  Layout layout_;
};

Result<RunningLab> bring_back(const UpOptions& options) {
  GRIDFOLD_ASSIGN(Layout layout, Layout::load(options.folder));
  GRIDFOLD_ASSIGN(const Descriptor lock, try_lock(options.folder));
  const std::string folder = options.folder.string();
  if (!try_lock(own_folder(options.folder))) {
    return fail(Errc::conflict, "the lab in {0} is up already; stop it with `gridfold lab down {0}`", folder);
  }
  if (options.scenario && *options.scenario != layout.scenario) {
    return fail(Errc::conflict,
                "{0} holds another lab; bring that back with `gridfold lab up {0}`, or choose a new folder", folder);
  }
  for (std::size_t node = 0; node < layout.scenario.nodes.size(); ++node) {
    if (is_enrolled(layout.node_folder(node))) continue;
    return fail(Errc::conflict, "{} is missing or has not joined the lab; make a new lab in another folder",
                layout.node_folder(node).string());
  }
  return Builder(options, std::move(layout)).bring_back();
}

Result<RunningLab> create(const UpOptions& options, const Scenario& scenario) {
  if (scenario.nodes.empty() || scenario.nodes.size() > kMaxLabNodes) {
    return fail(Errc::usage, "a lab has 1 to {} nodes, not {}", kMaxLabNodes, scenario.nodes.size());
  }
  if (founder_of(scenario) == scenario.nodes.size()) {
    return fail(Errc::usage, "every node is dial_out_only; a fleet needs one that can be dialled");
  }
  std::error_code error;
  const bool created = fs::create_directories(options.folder, error);
  if (error) return fail(Errc::io, "cannot create {}: {}", options.folder.string(), error.message());
  GRIDFOLD_ASSIGN(const Descriptor lock, try_lock(options.folder));
  if (!fs::is_empty(options.folder, error)) {
    return fail(Errc::conflict, "{} is not empty and holds no lab; choose a new folder", options.folder.string());
  }
  const Layout layout{fs::absolute(options.folder), scenario, Addresses::random()};
  Result<RunningLab> lab = Builder(options, layout).create();
  if (lab) return lab;
  for (std::size_t node = 0; node < scenario.nodes.size(); ++node) fs::remove_all(layout.node_folder(node), error);
  fs::remove_all(own_folder(layout.folder), error);
  if (created) fs::remove(layout.folder, error);
  return lab;
}

struct Ordered {
  Layout layout;
  std::size_t node = 0;
};

Result<Ordered> order_node(const fs::path& folder, Verb verb, std::string_view name) {
  GRIDFOLD_ASSIGN(Layout layout, Layout::load(folder));
  GRIDFOLD_ASSIGN(const std::size_t node, layout.find_node(name));
  GRIDFOLD_TRY(send_order(folder, {verb, node}));
  return Ordered{std::move(layout), node};
}

}  // namespace

// In the tarball, what the kernel has run is the dynamic loader, so its launcher names itself.
fs::path this_program() {
  const char* launcher = std::getenv("GRIDFOLD_LAUNCHER");
  return launcher != nullptr ? launcher : fs::read_symlink("/proc/self/exe");
}

RunningLab::~RunningLab() {
  if (!lifeline_) return;
  ::shutdown(lifeline_.get(), SHUT_RDWR);
  while (::waitpid(supervisor_, nullptr, 0) < 0 && errno == EINTR) continue;
}

void RunningLab::detach() {
  ::send(lifeline_.get(), "", 1, MSG_NOSIGNAL);
  lifeline_ = Descriptor();
}

bool RunningLab::has_ended() const {
  siginfo_t ended{};
  return ::waitid(P_PID, static_cast<id_t>(supervisor_), &ended, WEXITED | WNOHANG | WNOWAIT) != 0 || ended.si_pid != 0;
}

Result<RunningLab> up(const UpOptions& options) {
  std::error_code error;
  if (!options.scenario || fs::exists(own_folder(options.folder), error)) return bring_back(options);
  return create(options, *options.scenario);
}

Result<> down(const fs::path& folder) {
  GRIDFOLD_TRY(Layout::load(folder));
  const Result<> ordered = send_order(folder, {Verb::down});
  if (!ordered && ordered.error().code != Errc::conflict) return ordered;
  return wait_until("the lab to stop", [&] { return try_lock(own_folder(folder)).has_value(); });
}

Result<> kill(const fs::path& folder, std::string_view node) {
  GRIDFOLD_ASSIGN(const Ordered killed, order_node(folder, Verb::kill, node));
  return wait_until("the agent to end", [&] { return !send_order(folder, {Verb::check_running, killed.node}); });
}

Result<> start(const fs::path& folder, std::string_view node) {
  GRIDFOLD_ASSIGN(const Ordered started, order_node(folder, Verb::start, node));
  GRIDFOLD_ASSIGN(const auto agent, await_agent(started.layout, started.node));
  const auto has_rejoined = [&] {
    return agent->status().map([](const FleetStatus& status) { return status.coordinator.has_value(); });
  };
  std::ignore = wait_until("a coordinator", has_rejoined, kRejoinPatience);
  return {};
}

Result<> cut(const fs::path& folder, std::string_view node) {
  GRIDFOLD_TRY(order_node(folder, Verb::cut, node));
  return {};
}

Result<> heal(const fs::path& folder, std::string_view node) {
  GRIDFOLD_TRY(order_node(folder, Verb::heal, node));
  return {};
}

}  // namespace gridfold::lab
