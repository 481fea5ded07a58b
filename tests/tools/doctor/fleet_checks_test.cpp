#include "tools/doctor/fleet_checks.hpp"

#include <algorithm>

#include "tests/support/support.hpp"

namespace gridfold::doctor {
namespace {

// Three voters at three sites, each keeping a copy of the one before.
FleetStatus healthy_fleet() {
  FleetStatus status{.self = "n1", .coordinator = "n1"};
  for (int node = 1; node <= 3; ++node) {
    Vitals vitals{.site = fmt::format("s{}", node), .holdings = {{"t", 10, 100, 2}}};
    vitals.disk.free_bytes = 900 * kMegabyte;
    vitals.kept = {{fmt::format("n{}", node == 1 ? 3 : node - 1), "t", 10}};
    status.nodes.push_back(
        {.name = fmt::format("n{}", node), .up = true, .voter = true, .vitals = vitals, .clock_ahead_s = 0});
  }
  return status;
}

struct DoctorCase {
  void (*afflict)(FleetStatus&);
  std::vector<std::string_view> lines;  // How each starts.
};

const DoctorCase kDoctorCases[] = {
    {[](FleetStatus&) {}, {}},
    {[](FleetStatus& s) { s.nodes[1].clock_ahead_s = 4; }, {}},
    {[](FleetStatus& s) { s.nodes[1].clock_ahead_s = -40; }, {"problem  clock       n2: its clock is 40 s behind"}},
    {[](FleetStatus& s) { s.nodes[1].clock_ahead_s = s.nodes[2].clock_ahead_s = 864'000; },
     {"problem  clock       n1: its clock is 10 days behind"}},
    {[](FleetStatus& s) { s.nodes[2].vitals->disk.free_bytes = 12 * kMegabyte; },
     {"problem  disk        n3: its disk has 12 MB free"}},
    {[](FleetStatus& s) { s.nodes[2].vitals->disk = {900 * kMegabyte, 95 * kMegabyte, 100 * kMegabyte, {"a\nb"}}; },
     {"problem  disk        n3: a\\nb", "advice   disk        n3: its tables take 95 MB of a quota of 100 MB"}},
    {[](FleetStatus& s) { s.nodes[0].vitals->holdings.push_back({"u", 1200, 1}); },
     {"advice   copies      n1: the rows of u (1,200) have no copy"}},
    {[](FleetStatus& s) { s.nodes[0].vitals->unused_settings = {"tt"}; },
     {"advice   settings    n1: its gridfold.toml has [table.tt], but it has no such table; did you mean t?"}},
    {[](FleetStatus& s) { s.nodes[0].vitals->missed_deletions = {"t"}; },
     {"problem  deletions   n1: it missed a DELETE or DROP TABLE of t"}},
    {[](FleetStatus& s) { s.nodes[2].up = false; },
     {"problem  copies      n2: table t should have a copy", "problem  links       n3: it is down",
      "problem  majority    the fleet has no coordinator if it loses any of n1 and n2"}},
    {[](FleetStatus& s) { s.nodes[1].voter = s.nodes[2].voter = false; },
     {"advice   majority    the fleet has no coordinator if it loses n1;"}},
    {[](FleetStatus& s) { s.nodes[1].vitals->site = "s1"; },
     {"advice   majority    the fleet has no coordinator if it loses the site s1"}},
    {[](FleetStatus& s) { s.coordinator.reset(); }, {"problem  majority    n1 hears no coordinator; bring back 2 of"}},
    {[](FleetStatus& s) { s.nodes.push_back({.name = "laptop", .role = "client"}); }, {}},
    {[](FleetStatus& s) { s.nodes[0].vitals->sources = {{.name = "feed", .fault = "no broker"}}; },
     {"problem  sources     n1: source feed: no broker"}},
};

}  // namespace

TEST_CASE("the doctor names each trouble of a fleet, and nothing else") {
  for (const DoctorCase& c : kDoctorCases) {
    FleetStatus status = healthy_fleet();
    c.afflict(status);
    const std::string text = as_text(check_fleet(status));
    INFO(text);
    REQUIRE(std::ranges::count(text, '\n') == std::ssize(c.lines));
    std::string_view rest = text;
    for (const std::string_view line : c.lines) {
      CHECK(rest.starts_with(line));
      rest.remove_prefix(rest.find('\n') + 1);
    }
  }
}

TEST_CASE("a trouble of many nodes hides no other") {
  Findings findings(1000, {Severity::problem, "clock", "n", "wrong"});
  findings.push_back({Severity::problem, "disk", "n", "full"});
  const std::string text = as_text(findings);
  CHECK(std::ranges::count(text, '\n') == 22);
  CHECK_CONTAINS(text, "and 980 more");
  CHECK_CONTAINS(text, "n: full");
}

}  // namespace gridfold::doctor
