// Real agents, and the programs that use their API: curl, pandas, Prometheus and an OpenAPI validator.
#include <nlohmann/json.hpp>
#include <sstream>

#include "agent/api/endpoints.hpp"
#include "agent/api/messages.hpp"
#include "tests/agent/api/sample_fleet.hpp"
#include "tests/cluster/lab_fleet.hpp"
#include "tests/support/python.hpp"
#include "tests/tools/cli/machine.hpp"

namespace gridfold::test {
namespace {

// The blocks of docs/api.md in one language.
std::vector<std::string> manual_blocks(std::string_view language) {
  std::vector<std::string> blocks;
  std::istringstream page(read_file(GRIDFOLD_API_MANUAL));
  for (std::string fence; std::getline(page, fence);) {
    if (!fence.starts_with("```")) continue;
    std::string block;
    for (std::string line; std::getline(page, line) && line != "```";) block += line + '\n';
    if (fence.substr(3) == language) blocks.push_back(block);
  }
  REQUIRE(!blocks.empty());
  return blocks;
}

std::string manual_text(std::string_view language) {
  std::string text;
  for (const std::string& block : manual_blocks(language)) text += block;
  return text;
}

void follow_the_manual(const LabFleet& fleet) {
  const std::string script = fmt::format("set -e; export no_proxy='*'\n{}{} -c {}", manual_text("sh"), kDebianPython,
                                         shell_quoted(manual_text("python")));
  CHECK(fleet.output("n1", "cp import.csv january.csv; bash -c " + shell_quoted(script)) == manual_text("text"));
  CHECK(fleet.sql("n2", "SELECT count(*) AS n FROM january") == "n\n1\n");

  const std::string panel = fmt::format(
      "echo {} | sed 's/${{__from:date}}/2024-01-01T00:00:00.000Z/; s/${{__to:date}}/2024-01-02T00:00:00.000Z/'",
      shell_quoted(manual_text("sql")));
  CHECK(fleet.sql("n1", fleet.output("n1", panel)) == "time,kwh\n2024-01-01T00:00:00Z,7.5\n");
}

void check_the_description(const LabFleet& fleet) {
  const Scratch scratch;
  std::string command = fmt::format("{} {} lab/n1 {}", kDebianPython, shell_quoted(OPENAPI_CHECK),
                                    shell_quoted(scratch.write("status", api::to_json(sample_fleet(2))).native()));
  for (const api::Route& route : api::routes()) {
    const std::string_view tag = route.reach == api::Reach::network ? "read" : "unix-socket";
    command += fmt::format(" '{} {} {}'", route.method, route.path, tag);
  }
  fleet.output("n1", command);
}

TEST_CASE("the manual's examples print what it says, and the OpenAPI file is true") {
  if (!find_program("curl") || !has_python_modules("jsonschema pandas yaml")) return;
  const LabFleet fleet(3);
  fleet.import_csv("n1", "readings", "ts,meter,kwh\n2024-01-01 00:00,m1,1.5\n2024-01-01 00:30,m1,2\n");
  fleet.import_csv("n3", "readings", "ts,meter,kwh\n2024-01-01 00:00,m2,4\n");
  fleet.output("n2", "echo trip breaker trip >notes.txt; gridfold import notes notes.txt --text");
  follow_the_manual(fleet);

  fleet.output("n1", "gridfold lab kill lab n3");
  fleet.await_status("n1", [](const nlohmann::json& status) {
    const nlohmann::json& nodes = status["nodes"];
    return status["coordinator"].is_string() && status["coordinator"] != "n3" && nodes[0]["up"] == true &&
           nodes[1]["up"] == true && nodes[2]["up"] == false && !status["links"].empty();
  });
  check_the_description(fleet);
}

// The agent listens everywhere, and gives its address as loopback.
constexpr std::string_view kWithTls = R"sh(
  set -e; export no_proxy='*'
  gridfold import readings good.csv 2>/dev/null
  printf '%s\n' 'name = "north"' 'network.advertise = "127.0.0.1:1"' 'api.listen = "0.0.0.0:0"' \
    'table.readings.export = "never"' >node/gridfold.toml
  start_agent; eval "$(gridfold api --format shell)"
  ask() { curl -sS --cacert node/api.crt -H "Authorization: Bearer $GRIDFOLD_TOKEN" "$GRIDFOLD_URL$1"; }
)sh";

TEST_CASE("a real Prometheus scrapes an agent over TLS, with the manual's settings") {
  if (!find_program("curl") || !find_program("prometheus") || !find_program("promtool")) return;
  const Machine machine;
  machine.scratch.write("manual.yml", manual_blocks("yaml").front());
  machine.scratch.write("alerts", manual_text("promql"));
  const std::string output = machine.output_of(std::string(kWithTls) + R"sh(
    ask /metrics | promtool check metrics
    sed "s|north.example.org:7420|${GRIDFOLD_URL#https://}|; s|30s|1s|" manual.yml >node/prometheus.yml
    prometheus --config.file=node/prometheus.yml --storage.tsdb.path=tsdb --web.listen-address=127.0.0.1:0 \
      >prometheus.log 2>&1 &
    trap "status=\$?; kill -KILL $! $agent; wait; exit \$status" EXIT
    await 'grep -qs "Listening on" prometheus.log'
    server=http://$(sed -n 's/.*"Listening on".*address=\([0-9.:]*\).*/\1/p' prometheus.log)
    await "curl -s '$server/api/v1/query?query=gridfold_node_up' | grep -q north || ! sleep 0.1"
    promtool query instant "$server" 'sum by (node, table) (gridfold_table_rows)'
    while read -r alert; do promtool query instant "$server" "$alert" >/dev/null; done <alerts
  )sh");
  CHECK_CONTAINS(output, R"({node="north", table="readings"} => 3 @)");
}

TEST_CASE("the manual's alerts fire for a dead agent, a cloned node, and a source that is silent since a reboot") {
  if (!find_program("promtool")) return;
  std::string alerts = manual_text("promql");
  alerts.pop_back();
  for (std::size_t at = 0; (at = alerts.find('\n')) != std::string::npos;) alerts.replace(at, 1, ") or (");
  const Machine machine;
  machine.scratch.write("rules.yml", fmt::format(R"(tests:
- interval: 1m
  input_series:
  - {{series: 'up{{job="gridfold"}}', values: 0x90}}
  - {{series: 'gridfold_node_problems{{node="cloned"}}', values: 1x90}}
  - {{series: 'gridfold_source_readings_total{{node="rebooted"}}', values: 7x9 0x80}}
  - {{series: 'gridfold_source_readings_total{{node="sound"}}', values: 0+1x90}}
  promql_expr_test:
  - {{expr: 'count(({}))', eval_time: 90m, exp_samples: [{{value: 3}}]}}
)",
                                                 alerts));
  machine.output_of("promtool test rules rules.yml >&2");
}

TEST_CASE("rows that never leave a node do not leave it through TLS") {
  if (!find_program("curl")) return;
  const std::string output = Machine().output_of(std::string(kWithTls) + R"sh(
    ask '/v1/query?format=csv&sql=SELECT+*+FROM+readings&local=true'
    ask '/v1/query?format=csv&sql=SELECT+count(*)+AS+n+FROM+readings'
    gridfold sql --format csv 'SELECT meter AS here FROM readings ORDER BY 1 DESC LIMIT 1'
    stop_agent TERM
  )sh");
  CHECK_CONTAINS(output, R"(has export = \"never\" here)");
  CHECK(output.ends_with("}\nn\n3\nhere\nm2\n"));
}

TEST_CASE("an agent that serves only loopback never loads OpenSSL") {
  if (!find_program("curl")) return;
  const Machine machine;
  machine.refuses("gridfold api", 1, "no agent runs on node");
  CHECK(machine.output_of(R"sh(
    start_agent; eval "$(gridfold api --format shell)"
    curl -sS --noproxy '*' -H "Authorization: Bearer $GRIDFOLD_TOKEN" "$GRIDFOLD_URL/v1/query?format=csv&sql=SELECT+1+AS+n"
    gridfold api | grep -c "^dashboard  *$GRIDFOLD_URL/#token=$GRIDFOLD_TOKEN$"
    ! grep -e libssl -e libcrypto /proc/$agent/maps && ! grep "$GRIDFOLD_TOKEN" agent.log
  )sh") == "n\n1\n1\n");
}

}  // namespace
}  // namespace gridfold::test
