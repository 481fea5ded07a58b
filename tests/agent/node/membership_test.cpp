#include <algorithm>

#include "agent/node/member_files.hpp"
#include "agent/node/requests.hpp"
#include "tests/agent/node/live_cluster.hpp"

namespace gridfold::test {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

TEST_CASE("any node can tell what every node holds and what every link carries, and none writes while idle") {
  LiveCluster cluster(4);
  cluster["n3"].rows = 42;
  const auto stamps = [&] {
    std::vector<fs::file_time_type> times;
    for (const char* name : {"n1", "n2", "n3", "n4"}) times.push_back(fs::last_write_time(cluster.folder(name)));
    return times;
  };
  REQUIRE(eventually([&] {
    const FleetStatus status = cluster["n4"].status();
    const auto rates =
        std::ranges::count_if(status.links, [](const LinkStatus& link) { return link.rate.has_value(); });
    return rates == 12 && status.nodes[2].vitals.value_or(Vitals{}).holdings == std::vector<Holding>{{"readings", 42}};
  }));
  CHECK(cluster["n4"].status().self == "n4");

  for (const char* name : {"n1", "n2", "n3", "n4"}) {
    REQUIRE(eventually([&] { return cluster[name].record().members.at(NodeId{3}).rows.at("readings") == 42; }));
  }
  CHECK(eventually([&] {  // A stalled machine may hold an election, which is stored.
    const auto before = stamps();
    std::this_thread::sleep_for(1s);
    return stamps() == before;
  }));

  cluster["n2"].call<bool>([](Membership& node, const auto& done) {
    node.network().send(NodeId{4}, Topic::jobs, Lane::control, {1}, [done] { done(true); });
  });
  CHECK(cluster["n4"].job_messages == 1);
}

TEST_CASE("a status that is larger than a message comes in pages") {
  LiveCluster cluster(5);
  constexpr std::size_t kFaultBytes = 1'900'000;
  for (const char* name : {"n1", "n2", "n3", "n4", "n5"}) cluster[name].fault_bytes = kFaultBytes;
  CHECK(eventually([&] {
    const FleetStatus status = cluster["n5"].status();
    return status.coordinator && std::ranges::all_of(status.nodes, [](const NodeStatus& node) {
             return node.vitals && node.vitals->disk.faults == std::vector{std::string(kFaultBytes, 'x')};
           });
  }));
  CHECK(cluster["n5"]
            .call<std::set<NodeId>>([](Membership& node, auto done) { node.available_members(std::move(done)); })
            .size() == 5);
}

TEST_CASE("a cluster outlives its coordinator, with its tables and its invitations") {
  LiveCluster cluster(3);
  CHECK(must(cluster["n2"].table("t", std::nullopt)) == std::nullopt);
  CHECK(must(cluster["n2"].table("t", Bytes{1})) == Bytes{1});
  const std::string token = must(cluster["n3"].invite());
  cluster.stop("n1");

  must(cluster.join("n4", token));
  cluster.start("n4");
  CHECK(must(cluster["n4"].table("t", Bytes{2})) == Bytes{1});
  REQUIRE(eventually([&] {
    const FleetStatus status = cluster["n4"].status();
    return count_up(status) == 3 && !status.nodes[0].up && status.coordinator.value_or("n1") != "n1";
  }));

  cluster.start("n1");
  CHECK(eventually([&] { return count_up(cluster["n1"].status()) == 4; }));
}

TEST_CASE("without a coordinator a node still tells what it knows") {
  LiveCluster cluster(2);
  cluster.stop("n1");
  REQUIRE(eventually([&] { return count_up(cluster["n2"].status()) == 1; }));
  const FleetStatus status = cluster["n2"].status();
  CHECK_FALSE(status.coordinator);
  REQUIRE(status.nodes.size() == 2);
  CHECK_FALSE(status.nodes[0].up);
  CHECK(status.nodes[1].up);
}

TEST_CASE("a request goes again to each new coordinator, and fails only while there is none") {
  EventLoop loop;
  std::vector<NodeId> asked;
  std::uint64_t id = 0;
  Requests requests(loop, [&](NodeId coordinator, const wire::RequestT& request) {
    asked.push_back(coordinator);
    id = request.id;
  });
  bool is_abandoned = false;
  requests.ask({}, 1ms, [&](const Result<wire::ReplyT>& reply) {
    CHECK(is_abandoned);
    CHECK(must_fail(reply).code == Errc::missing_node);
    loop.stop();
  });
  requests.direct_to(NodeId{1});
  requests.direct_to(NodeId{2});
  requests.take(NodeId{3}, {.id = id});  // It was not asked.
  Alarm abandon(loop, [&] {
    is_abandoned = true;
    requests.direct_to(std::nullopt);
  });
  abandon.set(EventLoop::now() + 20ms);
  loop.run();
  CHECK(asked == std::vector{NodeId{1}, NodeId{2}});
}

TEST_CASE("a node that comes back at another address is recorded there") {
  LiveCluster cluster(2);
  std::string name;
  SUBCASE("the coordinator") { name = "n1"; }
  SUBCASE("another") { name = "n2"; }
  cluster.stop(name);
  const Config moved = loopback_config(name);
  must(save_config(cluster.folder(name), moved));
  cluster.start(name);
  CHECK(eventually([&] {
    const FleetStatus status = cluster["n2"].status();
    return count_up(status) == 2 && std::ranges::count(status.nodes, moved.listen, &NodeStatus::address) == 1;
  }));
}

TEST_CASE("a change that cannot be stored is never acknowledged") {
  LiveCluster cluster(1);
  fs::create_directory(cluster.folder("n1") / (std::string(kStateFile) + ".new"));
  LiveNode& node = cluster["n1"];
  node.call<bool>([](Membership& membership, const auto& done) {
    membership.table_definition("t", Bytes{1}, [](const auto& outcome) { CHECK_FALSE(outcome); });
    done(true);
  });
  CHECK(eventually([&] { return node.fatal_errors == 1; }));
  CHECK_FALSE(node.status().coordinator);
  CHECK(must(load_state(cluster.folder("n1"))).record.tables.empty());
}

TEST_CASE("a node that cannot start says why, and changes nothing") {
  LiveCluster cluster(1);
  const fs::path folder = cluster.folder("n1");
  const std::string state = read_file(folder / kStateFile);
  Config config = must(load_config(folder));
  EventLoop loop;
  const auto refusal = [&] { return must_fail(Membership::open(loop, folder, config, {})).message; };
  CHECK_CONTAINS(refusal(), config.listen + ": the port is in use");
  config.name = "other";
  CHECK_CONTAINS(refusal(), "cannot be renamed; set name = \"n1\"");
  fs::permissions(folder / kKeyFile, fs::perms::group_read, fs::perm_options::add);
  CHECK_CONTAINS(refusal(), "node.key is open to other users; run chmod 600");
  must(save_keys(folder, KeyPair::generate()));
  CHECK_CONTAINS(refusal(), "node.key is not the key that n1 joined with");
  CHECK(read_file(folder / kStateFile) == state);
  fs::resize_file(folder / kStateFile, state.size() - 1);
  CHECK_CONTAINS(refusal(), "cluster.state is damaged");
}

}  // namespace
}  // namespace gridfold::test
