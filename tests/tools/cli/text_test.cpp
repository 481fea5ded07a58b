// Spans of time as typed, and the fleet's status as shown.
#include <algorithm>
#include <sstream>

#include "tests/support/support.hpp"
#include "tools/cli/duration_text.hpp"
#include "tools/cli/size_text.hpp"
#include "tools/cli/status_text.hpp"

namespace gridfold::test {
namespace {

using namespace std::chrono_literals;

// Links from n1 take 2 ms, and all others 60 ms.
FleetStatus fleet_of(int size) {
  FleetStatus status{.self = "n1", .coordinator = "n1", .term = 3};
  for (int from = 1; from <= size; ++from) {
    status.nodes.push_back({.name = fmt::format("n{}", from), .up = true});
    for (int to = 1; to <= std::min(size, 100); ++to) {
      if (to != from)
        status.links.push_back({status.nodes.back().name, fmt::format("n{}", to), from == 1 ? 2ms : 60ms});
    }
  }
  return status;
}

std::size_t longest_line(const std::string& text) {
  std::size_t longest = 0;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) longest = std::max(longest, line.size());
  return longest;
}

TEST_CASE("spans of time") {
  const std::vector<std::pair<std::string_view, Duration>> good{
      {"500ms", 500ms}, {"30s", 30s}, {"2", 2s}, {"1.5m", 90s}, {"5min", 5min}, {"2h", 2h}, {"7d", 168h}};
  for (const auto& [text, span] : good) CHECK(must(cli::parse_duration(text)) == span);
  for (const char* text : {"", "s", "0s", "-1s", "1 s", "1w", "nan", "inf", "1e3s", "400d"}) {
    CHECK(must_fail(cli::parse_duration(text)).code == Errc::usage);
  }
}

TEST_CASE("sizes") {
  const std::vector<std::pair<std::string_view, std::uint64_t>> good{
      {"0", 0}, {"800B", 800}, {"50kB", 50'000}, {"1.5MB", 1'500'000}, {"20mb", 20'000'000}, {"5GB", 5'000'000'000}};
  for (const auto& [text, bytes] : good) CHECK(must(cli::parse_size(text)) == bytes);
  for (const char* text : {"", "MB", "-1MB", "1 MB", "1M", "1MiB", "nan", "inf", "1e3", "9999TB"}) {
    CHECK(must_fail(cli::parse_size(text)).code == Errc::usage);
  }
}

TEST_CASE("a small fleet is shown in figures") {
  FleetStatus status = fleet_of(2);
  status.nodes[0] = {"n1", "a:1", true, true,
                     Vitals{"yard", 4, {5e7}, {{"sql", {2e8}}}, {{"readings", 12'345, 67'000}}}};
  status.nodes[0].role = "operator";
  status.nodes[0].vitals->load = {0.5, 0.25, 0};
  status.nodes[1].role = "member";
  status.nodes[1].address = "b:1";
  status.nodes[1].up = false;
  status.links[0].rate = {650'000};
  CHECK(cli::status_text(status) == R"(1 of 2 nodes up; n1 coordinates (term 3)

node  state  role      vote         address  site  threads  cpu  memory  disk  speed
----  -----  --------  -----------  -------  ----  -------  ---  ------  ----  --------------------------
n1    up     operator  coordinator  a:1      yard        4  50%     25%    0%  base 50 MB/s, sql 200 MB/s
n2    DOWN   member                 b:1

table     node    rows   size
--------  ----  ------  -----
readings  n1    12,345  67 kB

Round trip in ms (. is not measured)
from \ to  n1  n2
---------  --  --
n1              2
n2         60

Bandwidth in MB/s (. is not measured)
from \ to  n1    n2
---------  --  ----
n1             0.65
n2          .
)");
}

TEST_CASE("a large fleet is shown as a map that fits a screen's width") {
  const std::string hundred = cli::status_text(fleet_of(100));
  CHECK_CONTAINS(hundred, "  1  n1           ." + std::string(99, '1') + "\n  2  n2           5.555");
  CHECK(longest_line(hundred) <= 120);

  const std::string grouped = cli::status_text(fleet_of(300));
  CHECK_CONTAINS(grouped, "groups of 3 nodes");
  CHECK_CONTAINS(grouped, "  1  n1           " + std::string(34, '5') + std::string(66, '.') + "\n");
  CHECK(longest_line(grouped) <= 120);
}

}  // namespace
}  // namespace gridfold::test
