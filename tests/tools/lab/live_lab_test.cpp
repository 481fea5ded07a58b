// Labs of real processes.
#include <algorithm>
#include <fstream>
#include <future>
#include <thread>

#include "agent/api/client.hpp"
#include "tests/support/support.hpp"
#include "tools/lab/lab.hpp"

namespace gridfold::lab {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using test::must;
using test::must_fail;

bool comes_true(const std::function<bool()>& holds) {
  const auto deadline = std::chrono::steady_clock::now() + 120s;
  while (!holds()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(50ms);
  }
  return true;
}

struct LabFolder {
  [[nodiscard]] UpOptions options(std::optional<Scenario> scenario) const {
    return {.folder = folder, .scenario = std::move(scenario), .program = GRIDFOLD_BINARY};
  }
  [[nodiscard]] bool answers(std::string_view node) const { return must(api::connect(folder / node)) != nullptr; }
  [[nodiscard]] FleetStatus status(std::string_view node) const {
    const auto agent = must(api::connect(folder / node));
    REQUIRE(agent != nullptr);
    return must(agent->status());
  }
  [[nodiscard]] std::ptrdiff_t count(bool NodeStatus::* flag) const {
    return std::ranges::count(status("n1").nodes, true, flag);
  }
  [[nodiscard]] bool has_processes() const {
    return std::ranges::any_of(fs::directory_iterator("/proc"), [&](const fs::directory_entry& process) {
      std::string words;
      std::getline(std::ifstream(process.path() / "cmdline"), words);
      return words.find(folder.native()) != std::string::npos;
    });
  }

  test::Scratch scratch;
  fs::path folder = scratch.path() / "lab";
};

// A busy machine can only lengthen a round trip. How close the figures come is for tools/bench/fleet.sh.
TEST_CASE_FIXTURE(LabFolder, "the fleet measures every path, with the delay that the lab set") {
  const Scenario scenario{.nodes = {{.name = "n1", .up_mb_s = 0.6, .down_mb_s = 2.5, .rtt_ms = 30},
                                    {.name = "n2", .up_mb_s = 4, .down_mb_s = 4, .rtt_ms = 10},
                                    {.name = "n3", .up_mb_s = 5, .down_mb_s = 0.2, .rtt_ms = 15}},
                          .links = {{.first = 1, .second = 2, .rtt_ms = 100, .mb_s = 1}}};
  const struct {
    const char* from;
    const char* to;
    double rtt_ms;
  } kPaths[] = {{"n1", "n2", 40}, {"n2", "n1", 40},  {"n1", "n3", 45},
                {"n3", "n1", 45}, {"n2", "n3", 100}, {"n3", "n2", 100}};
  const RunningLab lab = must(up(options(scenario)));
  std::string faults;
  const bool all_measured = comes_true([&] {
    faults.clear();
    const std::vector<LinkStatus> links = status("n2").links;
    for (const auto& path : kPaths) {
      const auto found = std::ranges::find_if(
          links, [&](const LinkStatus& link) { return link.from == path.from && link.to == path.to; });
      const LinkStatus link = found == links.end() ? LinkStatus{} : *found;
      const double rtt_ms = to_seconds(link.round_trip) * 1000;
      if (link.rate && rtt_ms >= 0.9 * path.rtt_ms) continue;
      faults += fmt::format("{} to {}: {} ms, {}\n", path.from, path.to, rtt_ms, link.rate ? "a rate" : "no rate");
    }
    return faults.empty();
  });
  CHECK_MESSAGE(all_measured, faults);
}

TEST_CASE_FIXTURE(LabFolder, "nodes can be killed, started, cut off and healed, and a lab comes back after down") {
  {
    const RunningLab lab = must(up(options(Scenario::unshaped(4))));
    CHECK(comes_true([&] { return count(&NodeStatus::voter) == 3; }));
    CHECK_CONTAINS(must_fail(up(options(std::nullopt))).message, "is up already");
    CHECK_CONTAINS(must_fail(start(folder, "n4")).message, "n4 is running already");
    CHECK_CONTAINS(must_fail(cut(folder, "n9")).message, "the nodes are n1, n2, n3 and n4");

    must(kill(folder, "n4"));
    CHECK_FALSE(answers("n4"));
    CHECK_FALSE(fs::exists(folder / "n4/agent.pid"));
    CHECK_CONTAINS(must_fail(kill(folder, "n4")).message, "n4 is not running");
    must(start(folder, "n4"));
    CHECK(answers("n4"));

    must(cut(folder, "n4"));
    CHECK(comes_true([&] { return count(&NodeStatus::up) == 3; }));
    must(heal(folder, "n4"));
    CHECK(comes_true([&] { return count(&NodeStatus::up) == 4; }));

    must(down(folder));
    CHECK_FALSE(answers("n1"));
    CHECK_CONTAINS(must_fail(start(folder, "n4")).message, "the lab is down");
    must(down(folder));
  }
  CHECK_CONTAINS(must_fail(up(options(Scenario::unshaped(2)))).message, "holds another lab");
  const RunningLab again = must(up(options(Scenario::unshaped(4))));
  CHECK(status("n3").term > 1);
}

TEST_CASE_FIXTURE(LabFolder, "two labs start side by side, and end with their owners") {
  {
    const LabFolder other;
    auto starting = std::async([&] { return up(other.options(Scenario::unshaped(2))); });
    const RunningLab lab = must(up(options(Scenario::unshaped(2))));
    const RunningLab other_lab = must(starting.get());
    CHECK(status("n1").nodes[0].address != other.status("n1").nodes[0].address);
    CHECK(has_processes());
  }
  CHECK_FALSE(has_processes());
}

TEST_CASE_FIXTURE(LabFolder, "a detached lab runs on, until its folder is removed") {
  must(up(options(Scenario::unshaped(1)))).detach();
  CHECK(status("n1").coordinator == "n1");
  fs::remove_all(folder / ".lab");
  CHECK(comes_true([&] { return !has_processes(); }));
}

TEST_CASE_FIXTURE(LabFolder, "an interrupted start leaves nothing") {
  UpOptions interrupted = options(Scenario::unshaped(3));
  interrupted.interrupted = [&] { return fs::exists(folder / "n3/agent.pid"); };
  CHECK(must_fail(up(interrupted)).code == Errc::cancelled);
  CHECK_FALSE(has_processes());
  CHECK_FALSE(fs::exists(folder));
}

TEST_CASE_FIXTURE(LabFolder, "a folder with other things in it is left alone") {
  fs::create_directories(folder / "n1");
  CHECK_CONTAINS(must_fail(up(options(Scenario::unshaped(1)))).message, "is not empty");
  CHECK(fs::exists(folder / "n1"));
}

}  // namespace
}  // namespace gridfold::lab
