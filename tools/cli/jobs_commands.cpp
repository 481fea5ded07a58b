// gridfold jobs and gridfold cancel: the fleet's jobs, down to their attempts.
#include <unistd.h>

#include <memory>
#include <thread>

#include "agent/api/messages.hpp"
#include "agent/api/result_writer.hpp"
#include "tools/cli/console.hpp"
#include "tools/cli/first_row.hpp"
#include "tools/cli/job_options.hpp"
#include "tools/cli/output_file.hpp"
#include "tools/cli/session.hpp"

namespace gridfold::cli {
namespace {

constexpr Duration kWatchGap = std::chrono::seconds(1);
constexpr std::string_view kClearScreen = "\033[H\033[2J";

struct JobsOptions {
  std::string data;
  std::string job;
  std::string format = "table";
  std::string report_file;
  bool nodes = false;
  bool attempts = false;
  bool learned = false;
  bool result = false;
  bool watch = false;
};

Result<JobReport> print_inquiry(Service& service, const Inquiry& inquiry, const std::string& format_name,
                                const api::Output& output) {
  GRIDFOLD_ASSIGN(const api::ResultFormat* format, api::find_format(format_name));
  const auto writer = format->open(output);
  GRIDFOLD_ASSIGN(JobReport report, service.inquire(inquiry, *writer, [] { return false; }));
  GRIDFOLD_TRY(writer->finish());
  return report;
}

Result<> print_result(Service& service, const JobsOptions& options) {
  const bool reporting = !options.report_file.empty();
  if (reporting) GRIDFOLD_TRY(check_output_file(options.report_file, "the report"));
  GRIDFOLD_ASSIGN(const JobReport report,
                  print_inquiry(service, {"result", options.job}, options.format, write_output));
  tell(cli::summary_line(report));
  return reporting ? write_output_file(options.report_file, "the report", api::to_json(report)) : Result<>();
}

Result<bool> has_ended(Service& service, const std::string& job) {
  if (job.empty()) return false;
  FirstRow row;
  GRIDFOLD_TRY(service.inquire({"jobs", job}, row, [] { return false; }));
  return row.text("state") != "running";
}

// A view is printed whole, so that a watched one does not flicker. Only the last costs metered nodes anything.
Result<> print_view(Service& service, const JobsOptions& options, bool is_last) {
  std::string text(options.watch && options.format == "table" && ::isatty(STDOUT_FILENO) != 0 ? kClearScreen : "");
  const auto add = [&](const std::string& about) -> Result<> {
    GRIDFOLD_ASSIGN(const JobReport report,
                    print_inquiry(service, {about, options.job, is_last}, options.format, [&](auto part) {
                      text += part;
                      return Result<>();
                    }));
    if (!report.missing.empty() && options.format != "table") tell(api::partial_notice(report.missing));
    return {};
  };
  const std::string about = options.nodes      ? "nodes"
                            : options.attempts ? "attempts"
                            : options.learned  ? "learned"
                                               : "jobs";
  GRIDFOLD_TRY(add(about));
  if (about == "jobs" && !options.job.empty() && options.format == "table") {
    text += '\n';
    GRIDFOLD_TRY(add("nodes"));
  }
  return write_output(text);
}

Result<> show_jobs(const JobsOptions& options) {
  if (int{options.nodes} + int{options.attempts} + int{options.learned} + int{options.result} > 1) {
    return fail(Errc::usage, "choose one of --nodes, --attempts, --learned and --result");
  }
  if (!options.report_file.empty() && !options.result) return fail(Errc::usage, "--report goes with --result");
  GRIDFOLD_ASSIGN(const Session session, open_session(options.data, Access::read));
  if (options.result) return print_result(*session.service, options);
  for (;; std::this_thread::sleep_for(kWatchGap)) {
    GRIDFOLD_ASSIGN(const bool is_last, options.watch ? has_ended(*session.service, options.job) : true);
    GRIDFOLD_TRY(print_view(*session.service, options, is_last));
    if (is_last) return {};
  }
}

}  // namespace

Command jobs_command() {
  const auto options = std::make_shared<JobsOptions>();
  return {.name = "jobs",
          .summary = "List, watch and inspect the fleet's jobs, and fetch a detached one's result",
          .examples = {"gridfold jobs", "gridfold jobs north-3fa85c01 --watch",
                       "gridfold jobs north-3fa85c01 --attempts --format json",
                       "gridfold jobs north-3fa85c01 --result --format csv"},
          .options = {{"JOB", "", "One job's name; by default all", &options->job},
                      data_option(options->data),
                      {"--format", "FORMAT", "table (the default), csv, json or jsonl", &options->format},
                      {"--nodes", "", "Show each node's tasks, queue policy and load", &options->nodes},
                      {"--attempts", "", "Show the job's tasks, backups and transfers", &options->attempts},
                      {"--learned", "", "Show what the bayes policy has learned on each node", &options->learned},
                      {"--result", "", "Wait for a detached job, and print its result", &options->result},
                      {"--report", "FILE", "With --result, write the job's figures to FILE", &options->report_file},
                      {"--watch", "", "Show it again each second, until the job has ended", &options->watch}},
          .run = [options] { return show_jobs(*options); }};
}

Command cancel_command() {
  const auto data = std::make_shared<std::string>();
  const auto order = std::make_shared<ClusterOrder>(ClusterOrder{"cancel"});
  return {.name = "cancel",
          .summary = "End jobs, wherever they were asked",
          .examples = {"gridfold cancel north-3fa85c01"},
          .options = {{"JOB", "", "Their names, as gridfold jobs lists them", &order->names, true}, data_option(*data)},
          .run = [=]() -> Result<> {
            GRIDFOLD_ASSIGN(const Session session, open_session(*data, Access::read));
            return session.service->change_cluster(*order).map(tell);
          }};
}

}  // namespace gridfold::cli
