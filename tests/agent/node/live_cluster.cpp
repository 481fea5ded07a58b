#include "tests/agent/node/live_cluster.hpp"

#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>

#include "agent/node/enrolment.hpp"

namespace gridfold::test {

using namespace std::chrono_literals;

LiveNode::LiveNode(const std::filesystem::path& folder)
    : membership_(must(Membership::open(loop_, folder, must(load_config(folder)),
                                        {.on_job_message = [this](NodeId, const Bytes&) { ++job_messages; },
                                         .on_lost = [](NodeId) {},
                                         .on_change = [] {},
                                         .vitals = [this] { return vitals(); },
                                         .on_fatal = [this](const Error&) { ++fatal_errors; }}))),
      thread_([this] { loop_.run(); }) {}

LiveNode::~LiveNode() {
  loop_.stop();
  thread_.join();
}

Vitals LiveNode::vitals() const {
  Vitals vitals{.holdings = {{"readings", rows}}};
  if (fault_bytes > 0) vitals.disk.faults = {std::string(fault_bytes, 'x')};
  return vitals;
}

FleetStatus LiveNode::status() {
  return call<FleetStatus>([](Membership& node, auto done) { node.status(std::move(done)); });
}

Result<std::string> LiveNode::invite(const InviteRequest& request) {
  return call<Result<std::string>>([&](Membership& node, auto done) { node.invite(request, std::move(done)); });
}

Result<std::string> LiveNode::order(const ClusterOrder& order) {
  return call<Result<std::string>>([&](Membership& node, auto done) { node.change_cluster(order, std::move(done)); });
}

Record LiveNode::record() {
  return call<Record>([](Membership& node, const auto& done) { done(node.record()); });
}

Result<std::optional<Bytes>> LiveNode::table(const std::string& name, const std::optional<Bytes>& proposal) {
  return call<Result<std::optional<Bytes>>>(
      [&](Membership& node, auto done) { node.table_definition(name, proposal, std::move(done)); });
}

LiveCluster::LiveCluster(std::size_t size) {
  must(found_cluster(folder("n1"), loopback_config("n1"), recovery_secret));
  start("n1");
  for (std::size_t number = 2; number <= size; ++number) {
    const std::string name = "n" + std::to_string(number);
    must(join(name, must((*this)["n1"].invite())));
    start(name);
  }
  const std::size_t voters = std::min<std::size_t>(5, (size - 1) | 1);
  REQUIRE(eventually([&] {
    const FleetStatus status = (*this)["n1"].status();
    const auto has_settled = [&](const auto& node) {
      const Record record = node.second->record();
      const auto is_reported = [](const auto& member) { return !member.second.rows.empty(); };
      return record.voters.size() == voters && record.members.size() == size &&
             std::ranges::all_of(record.members, is_reported);
    };
    return std::ranges::all_of(nodes_, has_settled) && status.coordinator && count_up(status) == size &&
           std::cmp_equal(std::ranges::count(status.nodes, true, &NodeStatus::voter), voters);
  }));
}

Result<Config> LiveCluster::join(const std::string& name, const std::string& token) const {
  return join_cluster(folder(name), loopback_config(name), token);
}

// Each node has a loopback address of its own, so that nothing else takes its port while it is stopped.
Config loopback_config(const std::string& name) {
  static int nodes = 0;
  const std::string ip = fmt::format("127.{}.{}.{}", 1 + ::getpid() / 256 % 250, ::getpid() % 256, 1 + nodes++ % 250);
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {::inet_addr(ip.c_str())}};
  socklen_t size = sizeof address;
  const int probe = ::socket(AF_INET, SOCK_STREAM, 0);
  REQUIRE(::bind(probe, reinterpret_cast<sockaddr*>(&address), size) == 0);
  REQUIRE(::getsockname(probe, reinterpret_cast<sockaddr*>(&address), &size) == 0);
  ::close(probe);
  return {.name = name, .listen = fmt::format("{}:{}", ip, ntohs(address.sin_port))};
}

std::size_t count_up(const FleetStatus& status) {
  return static_cast<std::size_t>(std::ranges::count(status.nodes, true, &NodeStatus::up));
}

bool eventually(const std::function<bool()>& condition) {
  for (const Instant limit = EventLoop::now() + 60s; EventLoop::now() < limit; std::this_thread::sleep_for(20ms)) {
    if (condition()) return true;
  }
  return false;
}

}  // namespace gridfold::test
