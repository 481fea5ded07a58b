// gridfold demo: a tour of the product on an unequal lab fleet, which is gone again afterwards.
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <thread>

#include "agent/api/client.hpp"
#include "agent/api/result_writer.hpp"
#include "schema/text.hpp"
#include "tools/cli/command.hpp"
#include "tools/cli/console.hpp"
#include "tools/cli/demo_activity.hpp"
#include "tools/cli/demo_readings.hpp"
#include "tools/cli/interruption.hpp"
#include "tools/cli/job_options.hpp"
#include "tools/cli/status_text.hpp"
#include "tools/lab/lab.hpp"
#include "tools/lab/process.hpp"

namespace gridfold::cli {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr std::uint32_t kDays = 14;
constexpr Duration kMeasuringPatience = 15s;

struct Gateway {
  lab::ScenarioNode node;
  Feeder feeder;
  std::string_view story;
};

std::vector<Gateway> gateways() {
  return {
      {{.name = "control", .up_mb_s = 25, .down_mb_s = 25, .rtt_ms = 2, .cpu_share = 0.6},
       {1, 10, kDays, 4},
       "a fast computer on fibre"},
      {{.name = "town", .up_mb_s = 12.5, .down_mb_s = 12.5, .rtt_ms = 4, .cpu_share = 0.02},
       {2, 200, kDays, 9},
       "most of the meters, and little CPU to spare"},
      {{.name = "village", .up_mb_s = 0.6, .down_mb_s = 2.5, .rtt_ms = 40, .cpu_share = 0.3},
       {3, 20, kDays, 12},
       "on LTE"},
      {{.name = "farms", .up_mb_s = 0.1, .down_mb_s = 0.1, .rtt_ms = 90, .cpu_share = 0.3},
       {4, 5, kDays, 14},
       "idle, but behind a slow radio"},
  };
}

constexpr std::string_view kGridQuestion =
    "SELECT feeder, count(*) AS readings, round(avg(volts), 1) AS mean_volts, min(volts) AS lowest_volts,\n"
    "       sum(CASE WHEN volts < 220 THEN 1 ELSE 0 END) AS minutes_under_220\n"
    "FROM readings GROUP BY feeder ORDER BY lowest_volts";

constexpr std::string_view kHeavyQuestion =
    "SELECT feeder, round(sum(kw * sqrt(1 - pf * pf) / pf) / 60) AS kvarh,\n"
    "       round(avg(power(kw * 1000 / (volts * pf), 2)), 1) AS mean_amps_squared,\n"
    "       round(exp(avg(ln(kw))), 3) AS typical_kw\n"
    "FROM readings GROUP BY feeder ORDER BY feeder";

template <class... Args>
Result<> say(fmt::format_string<Args...> format, Args&&... args) {
  GRIDFOLD_TRY(check_interruption());
  return write_output(fmt::format(format, std::forward<Args>(args)...) + '\n');
}

Result<std::unique_ptr<Service>> agent_at(const fs::path& folder) {
  GRIDFOLD_ASSIGN(auto service, api::connect(folder));
  if (!service) return fail(Errc::missing_node, "the demo's agent {} has stopped", folder.filename().string());
  return service;
}

Result<> import_readings(const fs::path& lab, const Gateway& gateway) {
  GRIDFOLD_ASSIGN(const auto agent, agent_at(lab / gateway.node.name));
  const ByteSource readings = demo_readings(gateway.feeder);
  const auto until_interrupted = [&](std::span<char> buffer) {
    return check_interruption().and_then([&] { return readings(buffer); });
  };
  const ImportRequest request{.table = "readings", .file_name = "readings.csv", .key = {"meter"}};
  GRIDFOLD_ASSIGN(const ImportSummary summary, agent->import(request, until_interrupted));
  return say("   {:<8} {:>9} readings   {}", gateway.node.name, format_count(summary.rows_added), gateway.story);
}

// Scheduling works from estimates until then, so running out of patience is no error.
Result<FleetStatus> wait_for_measurements(Service& agent) {
  const Instant deadline = std::chrono::steady_clock::now() + kMeasuringPatience;
  while (true) {
    GRIDFOLD_TRY(check_interruption());
    GRIDFOLD_ASSIGN(FleetStatus status, agent.status());
    const auto measured =
        std::ranges::count_if(status.links, [](const LinkStatus& link) { return link.rate.has_value(); });
    const auto nodes = std::ssize(status.nodes);
    if (measured == nodes * (nodes - 1) || std::chrono::steady_clock::now() > deadline) return status;
    std::this_thread::sleep_for(100ms);
  }
}

struct Answer {
  std::string table;
  JobReport report;
};

Result<Answer> ask(Service& agent, std::string_view query, const std::string& policy) {
  Answer answer;
  const auto writer = api::kTableFormat.open([&](std::string_view text) {
    answer.table += text;
    return Result<>();
  });
  const JobRequest request{.kind = "sql", .arguments = {std::string(query)}, .policy = policy};
  GRIDFOLD_ASSIGN(answer.report, agent.run(request, *writer, is_interrupted));
  GRIDFOLD_TRY(writer->finish());
  return answer;
}

Result<Answer> race(Service& agent, const std::string& policy) {
  GRIDFOLD_ASSIGN(Answer answer, ask(agent, kHeavyQuestion, policy));
  std::string shares;
  for (const NodeShare& node : answer.report.nodes) shares += fmt::format("  {} {}", node.name, node.tasks_run);
  GRIDFOLD_TRY(say("   {:<8} {:>7}   {:>7} moved   tasks run:{}", policy, format_duration(answer.report.makespan),
                   format_bytes(static_cast<double>(answer.report.moved_bytes)), shares));
  return answer;
}

Result<> compare_policies(Service& agent) {
  GRIDFOLD_TRY(
      say("4. A heavier job: reactive energy and line heating. `local` runs every task where its data is;\n"
          "   `flow` moves tasks to where the measured delays and speeds say that they finish sooner.\n\n{}\n",
          kHeavyQuestion));
  GRIDFOLD_ASSIGN(const Answer plain, race(agent, "local"));
  GRIDFOLD_ASSIGN(const Answer aware, race(agent, "flow"));
  if (plain.table != aware.table)
    return fail(Errc::corrupt, "the policies' answers differ:\n{}{}", plain.table, aware.table);
  return say("\n{}\nThe same answer, and the delay-aware policy was {:.1f} times as fast.\n", aware.table,
             to_seconds(plain.report.makespan) / to_seconds(aware.report.makespan));
}

Result<lab::RunningLab> start_fleet(const fs::path& folder, std::string_view sources) {
  GRIDFOLD_TRY(
      say("1. Four real agents start on this machine, behind shaped links, and each imports {} days of\n"
          "   made-up minute readings from its own meters.\n",
          kDays));
  lab::Scenario scenario;
  for (const Gateway& gateway : gateways()) scenario.nodes.push_back(gateway.node);
  GRIDFOLD_ASSIGN(
      lab::RunningLab running,
      lab::up(
          {.folder = folder, .scenario = scenario, .interrupted = is_interrupted, .sources = std::string(sources)}));
  for (const Gateway& gateway : gateways()) GRIDFOLD_TRY(import_readings(folder, gateway));
  return running;
}

Result<> tour(const fs::path& folder) {
  GRIDFOLD_ASSIGN(const lab::RunningLab running, start_fleet(folder, ""));
  GRIDFOLD_ASSIGN(const auto agent, agent_at(folder / gateways().front().node.name));
  GRIDFOLD_TRY(say("\n2. They elect a coordinator and measure their links. This is `gridfold status`:\n"));
  GRIDFOLD_ASSIGN(const FleetStatus status, wait_for_measurements(*agent));
  GRIDFOLD_TRY(say("{}", status_text(status)));

  GRIDFOLD_TRY(
      say("3. Which feeders sag? One query, asked at one node, is answered by all four.\n\n{}\n", kGridQuestion));
  GRIDFOLD_ASSIGN(const Answer sags, ask(*agent, kGridQuestion, "local"));
  GRIDFOLD_TRY(say("{}{}\n", sags.table, summary_line(sags.report)));

  GRIDFOLD_TRY(compare_policies(*agent));
  return say(
      "The agents now stop and their data is deleted. To watch them on the dashboard: gridfold demo --serve\n"
      "For a fleet that stays: gridfold lab up DIR --nodes 4");
}

// Where there is no desktop nothing happens, and the link has been printed. The browser outlives the demo.
void open_in_browser(const std::string& link) {
  const Descriptor no_input(::open("/dev/null", O_RDONLY | O_CLOEXEC));
  std::ignore = lab::spawn({"/usr/bin/xdg-open", {link}, "/dev/null", no_input.get()});
}

Result<> serve_dashboard(const fs::path& folder) {
  GRIDFOLD_ASSIGN(const lab::RunningLab running, start_fleet(folder, kDemoSource));
  DemoActivity activity{.questions = {kHeavyQuestion, kGridQuestion}};
  for (const Gateway& gateway : gateways()) activity.nodes.emplace_back(folder / gateway.node.name, gateway.feeder);
  GRIDFOLD_ASSIGN(const auto access, api::network_access(activity.nodes.front().first));
  GRIDFOLD_TRY(
      say("\n2. Their meters go on sending, and a job runs every few seconds. Watch them at\n\n   {0}\n\n"
          "   To lose a node:    gridfold lab kill {1} farms\n"
          "   To bring it back:  gridfold lab start {1} farms\n\n"
          "Ctrl-C stops the agents and deletes their data.",
          access.dashboard_link(), folder.string()));
  if (::isatty(STDOUT_FILENO) != 0) open_in_browser(access.dashboard_link());
  GRIDFOLD_TRY(keep_busy(running, activity));
  std::ignore = take_ctrl_c();  // It is the way to end this, and no failure.
  return {};
}

Result<> demo(bool serve) {
  catch_interruptions();
  std::error_code error;
  std::string folder = fs::temp_directory_path(error) / "gridfold-demo-XXXXXX";
  if (error) return fail(Errc::io, "there is no folder for temporary files ({}); set TMPDIR", error.message());
  if (::mkdtemp(folder.data()) == nullptr) return fail_errno("cannot make the demo's folder " + folder);
  Result<> toured = serve ? serve_dashboard(folder) : tour(folder);
  fs::remove_all(folder, error);
  return check_interruption().and_then([&] { return toured; });
}

}  // namespace

Command demo_command() {
  const auto serve = std::make_shared<bool>(false);
  return {.name = "demo",
          .summary = "See a small fleet at work on this machine, in under a minute",
          .examples = {"gridfold demo", "gridfold demo --serve"},
          .options = {{"--serve", "", "Keep the fleet busy until Ctrl-C, and open its dashboard", serve.get()}},
          .run = [serve] { return demo(*serve); }};
}

}  // namespace gridfold::cli
