#include "tools/cli/job_options.hpp"

#include <cmath>

#include "agent/api/job_effects.hpp"
#include "agent/api/messages.hpp"
#include "agent/api/result_writer.hpp"
#include "agent/node/files.hpp"
#include "agent/programs/program_job.hpp"
#include "schema/text.hpp"
#include "tools/cli/activity.hpp"
#include "tools/cli/console.hpp"
#include "tools/cli/first_row.hpp"
#include "tools/cli/interruption.hpp"
#include "tools/cli/output_file.hpp"
#include "tools/cli/session.hpp"

namespace gridfold::cli {
namespace {

std::string with_missing(const std::string& line, const JobReport& report) {
  return report.missing.empty() ? line : line + "; " + api::partial_notice(report.missing);
}

std::string deletion_line(const JobReport& report) {
  return with_missing(
      fmt::format("done on {} in {}", counted(report.nodes.size(), "node"), format_duration(report.makespan)), report);
}

Result<> detach(const JobOptions& job) {
  if (!job.report_file.empty())
    return fail(Errc::usage, "a detached job's --report comes with gridfold jobs JOB --result");
  GRIDFOLD_ASSIGN(const Session session, open_session(job.data, Access::read, job.request.timeout));
  FirstRow row;
  GRIDFOLD_TRY(session.service->run(job.request, row, [] { return false; }));
  tell(fmt::format("detached; get its answer with: gridfold jobs {} --result", row.text("job")));
  return write_output(row.text("job") + '\n');
}

}  // namespace

std::string summary_line(const JobReport& report) {
  const std::uint64_t rows = report.rows_scanned + report.cached_rows;
  std::string line =
      fmt::format("{} from {} on {} in {}; {:.0f}% local, {} sent", counted(report.result_rows, "row"),
                  format_count(rows), counted(report.nodes.size(), "node"), format_duration(report.makespan),
                  std::floor(report.locality * 100), format_bytes(static_cast<double>(report.network_bytes)));
  if (report.cached_rows > 0) {
    line += fmt::format(", {:.0f}% cached",
                        std::floor(100 * static_cast<double>(report.cached_rows) / static_cast<double>(rows)));
  }
  if (report.rounds > 1) line += ", " + counted(report.rounds, "round");
  return with_missing(line, report);
}

std::vector<Option> with_job_options(std::vector<Option> arguments, JobOptions& job) {
  JobRequest& request = job.request;
  const std::vector<Option> everyday{
      data_option(job.data),
      {"--format", "FORMAT",
       fmt::format("table, csv, quoted, spreadsheet, json, jsonl, line or text; by default {}", job.format),
       &job.format},
      {"--tz", "ZONE", "The zone of days, hours and printed times; by default the table's", &request.zone},
      {"--partial", "", "Answer from the nodes that are there, and name those that are not", &request.partial},
      {"--timeout", "SPAN", "How long a needed node may be silent; by default 30s", &request.timeout},
      {"--wait", "SPAN", "Wait so long for missing nodes, and keep what the others have finished", &request.wait},
      {"--local", "", "Ask this node alone", &request.local},
      {"--detach", "", "Leave the job to a voter, and print its name for gridfold jobs", &request.detach}};
  return concatenated(
      {std::move(arguments), everyday,
       under("Sharing the fleet", Option{"--threads", "N", "Use at most N threads on each node", &request.threads},
             Option{"--max-network", "SIZE", "Send at most SIZE between nodes, such as 20MB, or fail",
                    &request.max_network},
             Option{"--queue", "NAME", "The job's queue, whose share counts under the capacity policy", &request.queue},
             Option{"--priority", "N", "From 1 to 9, the highest; by default 5", &request.priority}),
       under(kResearch, Option{"--report", "FILE", "Write the job's figures to FILE as JSON", &job.report_file},
             Option{"--policy", "POLICY",
                    "Where tasks run: flow (the default), local, or a classic policy such as hadoop", &request.policy},
             Option{"--merge", "SHAPE", "How partial results meet: auto (the default), direct, tree or partitioned",
                    &request.merge},
             Option{"--no-cache", "", "Scan every split, even one that the same query has scanned before",
                    &request.no_cache})});
}

Result<> read_shipped_files(std::vector<std::string>& paths, JobRequest& request) {
  std::uint64_t bytes = 0;
  for (std::string& path : paths) {
    std::error_code error;
    bytes += std::filesystem::file_size(path, error);
    if (error) return fail(Errc::bad_input, "cannot ship {}: {}", path, error.message());
    GRIDFOLD_TRY(programs::check_shipped_bytes(bytes));
    GRIDFOLD_ASSIGN(std::string contents, read_small_file(path));
    path = std::filesystem::path(path).filename();
    if (!request.files.emplace(path, std::move(contents)).second) {
      return fail(Errc::usage, "two shipped files have the name {}", path);
    }
  }
  return {};
}

Result<> run_job(const JobOptions& job, const Tap& tap) {
  if (job.request.detach) return tap ? fail(Errc::usage, "a detached job draws no picture") : detach(job);
  GRIDFOLD_ASSIGN(const api::ResultFormat* format, api::find_format(job.format));
  const bool reporting = !job.report_file.empty();
  if (reporting) GRIDFOLD_TRY(check_output_file(job.report_file, "the report"));
  const Access access = is_deletion(job.request) ? Access::write : Access::read;
  GRIDFOLD_ASSIGN(const Session session, open_session(job.data, access, job.request.timeout));

  Activity activity("running");
  std::error_code ignored;
  const bool is_to_file = std::filesystem::is_regular_file("/dev/stdout", ignored);  // Else it may reach the screen.
  double bytes = 0;
  const auto writer = format->open([&](std::string_view text) -> Result<> {
    GRIDFOLD_TRY(check_interruption());
    bytes += static_cast<double>(text.size());
    is_to_file ? activity.set("writing: " + format_bytes(bytes)) : activity.end();
    // A closed pipe ends the job, unless its report or its picture is still wanted.
    Result<> written = write_output(text);
    return !written && (reporting || tap) && is_closed_output(written.error()) ? Result<>() : written;
  });
  GRIDFOLD_ASSIGN(const JobReport report,
                  session.service->run(job.request, tap ? tap(*writer) : *writer, is_interrupted));
  GRIDFOLD_TRY(writer->finish());
  activity.end();
  for (const auto& [name, amount] : report.counters) tell(fmt::format("counter {}: {}", name, amount));
  tell(is_deletion(job.request) ? deletion_line(report) : summary_line(report));
  return reporting ? write_output_file(job.report_file, "the report", api::to_json(report)) : Result<>();
}

}  // namespace gridfold::cli
