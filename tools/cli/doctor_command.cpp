// gridfold doctor: names what is wrong with the fleet, or soon will be.
#include <algorithm>
#include <memory>

#include "agent/columns/calendar.hpp"
#include "schema/text.hpp"
#include "tools/cli/activity.hpp"
#include "tools/cli/console.hpp"
#include "tools/cli/format_choice.hpp"
#include "tools/cli/session.hpp"
#include "tools/doctor/fleet_checks.hpp"
#include "tools/doctor/reading_checks.hpp"

namespace gridfold::cli {
namespace {

struct DoctorOptions {
  std::string data;
  std::string format = "table";
  bool quick = false;
  JobRequest job;
};

Result<> examine(const DoctorOptions& options) {
  GRIDFOLD_TRY(check_format(options.format, {"table", "json"}));
  GRIDFOLD_ASSIGN(const Session session, open_session(options.data, Access::read));
  GRIDFOLD_ASSIGN(const FleetStatus status, session.service->status());

  doctor::Findings findings = doctor::check_fleet(status);
  if (status.coordinator) {
    const StandingList jobs = session.service->standing_jobs({}).value_or(StandingList());  // None outside a cluster.
    std::ranges::move(doctor::check_standing_jobs(jobs), std::back_inserter(findings));
  }
  if (!options.quick) {
    const Activity activity("looking at the readings");
    std::ranges::move(doctor::check_readings(*session.service, status, options.job, wall_clock_now()),
                      std::back_inserter(findings));
  }
  const Result<> shown =
      options.format == "json"
          ? write_output(as_json(findings))
          : write_highlighted(as_text(findings), {{"problem", Paint::red}, {"advice", Paint::yellow}});

  const auto problems = std::ranges::count(findings, doctor::Severity::problem, &doctor::Finding::severity);
  if (problems > 0) return fail(Errc::bad_input, "found {}", counted(static_cast<std::uint64_t>(problems), "problem"));
  GRIDFOLD_TRY(shown);
  tell(fmt::format("no problem on {}", counted(status.nodes.size(), "node")));
  return {};
}

}  // namespace

Command doctor_command() {
  const auto options = std::make_shared<DoctorOptions>();
  return {.name = "doctor",
          .summary = "Look for wrong clocks, silent series, missing copies, low disks and more",
          .examples = {"gridfold doctor", "gridfold doctor --quick --format json"},
          .options = {data_option(options->data),
                      {"--format", "FORMAT", "table (the default) or json", &options->format},
                      {"--quick", "", "Leave out the checks that query the readings", &options->quick},
                      {"--timeout", "SPAN", "The longest silence of a node in those queries", &options->job.timeout}},
          .run = [options] { return examine(*options); }};
}

}  // namespace gridfold::cli
