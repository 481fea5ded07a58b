#include "tests/cluster/lab_fleet.hpp"

#include <chrono>
#include <nlohmann/json.hpp>
#include <thread>

namespace gridfold::test {

using namespace std::chrono_literals;

LabFleet::LabFleet(int nodes) { output("n1", fmt::format("gridfold lab up lab --nodes {}", nodes)); }

LabFleet::LabFleet(std::string_view scenario) {
  scratch_.write("scenario.toml", scenario);
  output("n1", "gridfold lab up lab --scenario scenario.toml");
}

LabFleet::~LabFleet() { CHECK(run("n1", "gridfold lab down lab").status == 0); }

Finished LabFleet::run(std::string_view node, std::string_view script) const {
  return run_shell(fmt::format("set -e; cd {}; export LC_ALL=C PATH={}:\"$PATH\" GRIDFOLD_DATA=lab/{}\n{}",
                               shell_quoted(scratch_.path().native()),
                               shell_quoted(std::filesystem::path(GRIDFOLD_BINARY).parent_path().native()), node,
                               script));
}

std::string LabFleet::output(std::string_view node, std::string_view script) const {
  const Finished finished = run(node, script);
  REQUIRE_MESSAGE(finished.status == 0, std::string(script), "\n", finished.err);
  return finished.out;
}

std::string LabFleet::sql(std::string_view node, std::string_view query, std::string_view options) const {
  return output(node, fmt::format("gridfold sql --no-cache --format csv --report report.json {} {}", options,
                                  shell_quoted(query)));
}

nlohmann::json LabFleet::report() const { return nlohmann::json::parse(read_file(scratch_.path() / "report.json")); }

void LabFleet::import_csv(std::string_view node, std::string_view table, std::string_view contents,
                          std::string_view options) const {
  scratch_.write("import.csv", contents);
  output(node, fmt::format("gridfold import {} import.csv {}", table, options));
}

nlohmann::json LabFleet::status(std::string_view node) const {
  return nlohmann::json::parse(output(node, "gridfold status --format json"));
}

void LabFleet::await_status(std::string_view node, const std::function<bool(const nlohmann::json&)>& holds) const {
  const auto deadline = std::chrono::steady_clock::now() + 30s;
  for (nlohmann::json seen = status(node); !holds(seen); seen = status(node)) {
    if (std::chrono::steady_clock::now() > deadline) FAIL("the status stayed at ", seen.dump());
    std::this_thread::sleep_for(50ms);
  }
}

}  // namespace gridfold::test
