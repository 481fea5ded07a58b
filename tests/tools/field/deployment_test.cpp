// What `deploy` decides, against made-up hosts. tests/package/hosts_test.sh runs it against real ones.
#include "tools/field/deployment.hpp"

#include <map>
#include <mutex>
#include <thread>

#include "agent/api/messages.hpp"
#include "agent/node/token.hpp"
#include "coordinator/trust/order.hpp"
#include "tests/support/support.hpp"

namespace gridfold::field {
namespace {

Anchor anchor_for(const SecretKey& recovery) { return anchor_of(Signer(recovery).key()); }

struct MadeUpHost {
  std::optional<Anchor> cluster;
  std::string role = "member";
  bool votes = false;
  bool answers = true;
  bool starts = true;
  std::optional<Anchor> invites_to;  // Where it lies.
  std::string digest;
};

struct MadeUpFleet {
  static inline const Anchor kOurs = anchor_for({1});
  static inline const Anchor kTheirs = anchor_for({2});

  // The failures, one a line.
  std::string deploy() {
    request.nodes.clear();
    for (const auto& [name, host] : hosts)
      request.nodes.push_back({.name = name, .host = name, .role = listed_roles[name]});
    request.call = [this](const std::string& host, std::string_view lines, std::string_view) {
      return answer(host, lines);
    };
    std::string failures;
    for (const HostFailure& failure : field::deploy(request).failures)
      failures += failure.host + ": " + failure.error.message + '\n';
    return failures;
  }

  Result<std::string> answer(const std::string& name, std::string_view lines) {
    std::unique_lock lock(mutex);
    MadeUpHost& host = hosts.at(name);
    const auto after = [lines](std::string_view mark) {
      const std::string_view rest = lines.substr(lines.find(mark) + mark.size());
      return rest.substr(0, rest.find('\''));
    };
    if (!host.answers) return fail(Errc::missing_node, "ssh failed");
    if (lines == "survey") {
      return fmt::format("machine x86_64\nversion 1\ndigest {}\n{}{}", host.digest,
                         host.cluster ? "enrolled yes\n" : "", host.cluster && host.starts ? "agent managed\n" : "");
    }
    if (lines.starts_with("install_")) {
      installs += name;
      lock.unlock();
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
      lock.lock();
      installs += '.';
      host.digest = lines.substr(lines.rfind(' ') + 1);
      host.starts &= !is_bad_build;
      return "";
    }
    if (!host.starts) return fail(Errc::io, "its agent does not start");
    if (lines.starts_with("start_agent")) return api::to_json(status_at(name));
    if (lines.starts_with("patiently gridfold invite")) {
      CHECK_CONTAINS(lines, "--for='");
      return encode_token({.hosts = {{.address = "a:1"}}, .anchor = host.invites_to.value_or(host.cluster.value())});
    }
    if (lines.find("enrol join") != std::string_view::npos) {
      host.cluster = decode_token(after("secret='"))->anchor;
      return "";
    }
    host.cluster = anchor_for(*decode_recovery_key(after("secret='")));
    host.role = "operator";
    if (drops_after_init) return fail(Errc::missing_node, "ssh failed");
    return "";
  }

  [[nodiscard]] FleetStatus status_at(const std::string& self) const {
    const std::optional<Anchor>& cluster = hosts.at(self).cluster;
    FleetStatus status{.self = self, .coordinator = self, .cluster = cluster_name(cluster.value())};
    for (const auto& [name, host] : hosts) {
      if (host.cluster != cluster) continue;
      status.nodes.push_back({.name = name, .up = true, .voter = host.votes, .role = host.role});
      status.links.insert(status.links.end(), hosts.size(), {self, name, {}, BytesPerSecond{1'000'000}});
    }
    return status;
  }

  test::Scratch scratch;
  DeployRequest request{.packages = {{scratch.write("package", "new"), false, "1", "amd64"}},
                        .recovery_file = scratch.path() / "key",
                        .on_event = [](const std::string&) {},
                        .on_progress = [](const std::string&) {}};
  std::map<std::string, MadeUpHost> hosts;
  std::map<std::string, std::string> listed_roles;
  bool is_bad_build = false;
  bool drops_after_init = false;
  std::string installs;  // A host's name as one begins, and a dot as one ends.
  std::mutex mutex;
};

TEST_CASE_FIXTURE(MadeUpFleet, "an upgrade tries one host first, and takes voters singly") {
  hosts = {{"a", {kOurs, "operator", true}}, {"b", {kOurs, "member", true}}, {"c", {kOurs}}, {"d", {kOurs}}};
  SUBCASE("a good build") {
    CHECK(deploy() == "");
    CHECK(deploy() == "");
    CHECK(installs == "c.a.b.d.");
  }
  SUBCASE("a bad one stops one host, however often it is tried") {
    is_bad_build = true;
    for (int run = 0; run < 2; ++run) CHECK_CONTAINS(deploy(), "a: was not upgraded, as c did not come back");
    CHECK(installs == "c.");
  }
}

TEST_CASE_FIXTURE(MadeUpFleet, "no cluster is founded beside a host that is, or may be, in one") {
  hosts = {{"a", {}}, {"b", {.cluster = kOurs, .role = "operator", .starts = false}}};
  CHECK_CONTAINS(deploy(), "a: cannot join, as b is in a cluster");
  hosts["b"].answers = false;
  CHECK_CONTAINS(deploy(), "say --found");
  CHECK_FALSE(hosts["a"].cluster);
  request.founds_unseen = true;
  CHECK(deploy() == "b: ssh failed\n");
  CHECK(hosts["a"].cluster);
}

TEST_CASE_FIXTURE(MadeUpFleet, "the recovery key outlasts a connection that drops while founding") {
  hosts = {{"a", {}}, {"b", {}}};
  drops_after_init = true;
  CHECK_CONTAINS(deploy(), "a: ssh failed");
  CHECK(deploy() == "");
  CHECK(hosts["b"].cluster == anchor_for(test::must(decode_recovery_key(test::read_file(request.recovery_file)))));
}

TEST_CASE_FIXTURE(MadeUpFleet, "new hosts join no cluster but the one that is meant") {
  hosts = {{"a", {kTheirs, "operator"}}, {"b", {kOurs, "operator"}}, {"c", {}}};
  SUBCASE("none, where nothing says which that is") {
    CHECK_CONTAINS(deploy(), "c: a and b are in different clusters");
    CHECK_FALSE(hosts["c"].cluster);
  }
  SUBCASE("that of the recovery key") {
    scratch.write("key", encode_recovery_key({1}));
    CHECK(deploy().starts_with("a: is in another cluster"));
    CHECK(hosts["c"].cluster == kOurs);
  }
  SUBCASE("not that of a host which lies") {
    hosts["a"] = {.cluster = kOurs, .role = "operator", .invites_to = kTheirs};
    CHECK(deploy() == "c: a gave an invitation to another cluster than its own\n");
    listed_roles["b"] = "operator";
    CHECK(deploy() == "");
    CHECK(hosts["c"].cluster == kOurs);
  }
}

}  // namespace
}  // namespace gridfold::field
