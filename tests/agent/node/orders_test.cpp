// An operator's orders, restores and clones, among real memberships.
#include <algorithm>

#include "agent/node/audit_log.hpp"
#include "agent/node/member_files.hpp"
#include "agent/node/token.hpp"
#include "tests/agent/node/live_cluster.hpp"

namespace gridfold::test {
namespace {

namespace fs = std::filesystem;

// With the first one's name and keys, at another address.
void copy_node(const LiveCluster& cluster, const std::string& name, const std::string& copy) {
  fs::create_directory(cluster.folder(copy));
  for (const std::string_view file : {kKeyFile, kStateFile})
    fs::copy(cluster.folder(name) / file, cluster.folder(copy));
  must(save_config(cluster.folder(copy), loopback_config(name)));
}

bool counts_as_up(LiveNode& coordinator, NodeId id) {
  return coordinator.call<bool>([&](Membership& node, const auto& done) { done(node.view().is_up(id)); });
}

// An order may fail for want of a coordinator, on a slow machine, and can then be given again.
void insist(LiveNode& node, const ClusterOrder& order) {
  REQUIRE(eventually([&] {
    const Result<std::string> outcome = node.order(order);
    if (!outcome && outcome.error().code != Errc::missing_node)
      CHECK_CONTAINS(outcome.error().message, "no node named");
    return outcome || outcome.error().code != Errc::missing_node;
  }));
}

TEST_CASE("a revoked coordinator is cut off without its help") {
  LiveCluster cluster(3);
  insist(cluster["n2"], {"revoke", {"n1"}});
  REQUIRE(eventually([&] { return cluster["n3"].record().former.contains(NodeId{1}); }));
  CHECK(eventually([&] { return !cluster["n1"].status().coordinator; }));
  CHECK(eventually([&] { return cluster["n3"].record().voters.size() == 1; }));
  CHECK_CONTAINS(read_file(cluster.folder("n3") / kAuditFile), "Z n2: removed n1\n");
}

TEST_CASE("a node that is removed while it is up counts as down") {
  LiveCluster cluster(2);
  insist(cluster["n1"], {"retire", {"n2"}});
  CHECK(eventually([&] { return !counts_as_up(cluster["n1"], NodeId{2}); }));
}

TEST_CASE("the only voter hands over before it is retired") {
  LiveCluster cluster(2);
  CHECK_CONTAINS(must_fail(cluster["n1"].order({"retire", {"n1"}})).message, "cannot remove itself");
  CHECK_CONTAINS(must_fail(cluster["n2"].order({"recover"})).message, "needs no recovery");
  insist(cluster["n2"], {"retire", {"n1"}});
  CHECK(cluster["n2"].record().voters == std::set{NodeId{2}});
  CHECK(cluster["n2"].record().members.size() == 1);
}

TEST_CASE("with the recovery key a member recovers the cluster, and the lost coordinator then follows") {
  LiveCluster cluster(1);
  must(cluster.join("n2", must(cluster["n1"].invite({}))));
  cluster.stop("n1");
  cluster.start("n2");
  CHECK_CONTAINS(must_fail(cluster["n2"].invite()).message,
                 "n2 is a member, and only an operator may invite; that is n1");
  CHECK_CONTAINS(must_fail(cluster["n2"].order({"recover", {}, encode_recovery_key({})})).message, "another cluster's");
  const std::string key = encode_recovery_key(cluster.recovery_secret);
  must(cluster["n2"].order({"recover", {}, key}));
  must(cluster.join("n3", must(cluster["n2"].invite({.role = "operator", .recovery_key = key}))));
  cluster.start("n1");
  REQUIRE(eventually([&] { return cluster["n1"].status().coordinator == "n2"; }));
  CHECK(cluster["n1"].record().members.at(NodeId{3}).operates());
}

TEST_CASE("a restored voter rejoins as a new incarnation, with its gap, and fences the old one") {
  LiveCluster cluster(3);
  const NodeId id{2};
  copy_node(cluster, "n2", "restored");
  cluster.stop("n2");
  must(mark_restored(cluster.folder("restored"), WallTime(std::chrono::days(365))));
  cluster.start("restored");
  REQUIRE(eventually([&] { return must(load_state(cluster.folder("restored"))).standing.incarnation == 2; }));
  CHECK(cluster["restored"].status().nodes.at(1).gap.value().first == "1971-01-01T00:00:00Z");
  REQUIRE(eventually([&] { return cluster["n3"].record().members.at(id).incarnation == 2; }));
  cluster.start("n2");
  CHECK(eventually([&] { return cluster["n2"].fatal_errors == 1; }));
  CHECK(cluster["restored"].fatal_errors == 0);
}

TEST_CASE("a node that runs on two machines is marked, and counts as down") {
  LiveCluster cluster(2);
  copy_node(cluster, "n2", "clone");
  cluster.start("clone");
  REQUIRE(eventually([&] { return cluster["n1"].status().nodes.at(1).cloned; }));
  CHECK(eventually([&] { return !counts_as_up(cluster["n1"], NodeId{2}); }));
}

TEST_CASE("the audit log keeps one line an event, within its bound") {
  const Scratch folder;
  const AuditLog log(folder.path(), {});
  log.write("n1", "sql SELECT 1\nforged line");
  CHECK(read_file(folder.path() / kAuditFile).ends_with("Z n1: sql SELECT 1\\nforged line\n"));
  for (int line = 0; line < 600; ++line) log.write("n1", std::string(5000, 'x'));
  CHECK(std::ranges::distance(fs::directory_iterator(folder.path())) == 2);
  for (const auto& file : fs::directory_iterator(folder.path())) CHECK(file.file_size() <= kMaxAuditBytes);
}

}  // namespace
}  // namespace gridfold::test
