#include "tools/cli/job_options.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <cmath>

#include "agent/api/messages.hpp"
#include "agent/api/result_writer.hpp"
#include "schema/text.hpp"
#include "tools/cli/console.hpp"
#include "tools/cli/session.hpp"

namespace gridfold::cli {
namespace {

std::string cannot_write(const std::string& file) { return "cannot write the report " + file; }

// Leaves the file as it is, or absent, in case the job fails.
Result<> check_report_file(const std::string& file) {
  if (const Descriptor created(::open(file.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE)); created) {
    ::unlink(file.c_str());
    return {};
  }
  if (errno != EEXIST || ::access(file.c_str(), W_OK) != 0) return fail_errno(cannot_write(file));
  if (std::error_code ignored; std::filesystem::is_directory(file, ignored)) {
    return fail(Errc::io, "{}: it is a folder; name a file", cannot_write(file));
  }
  return {};
}

Result<> write_report(const std::string& file, const JobReport& report) {
  const Descriptor opened(::open(file.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, DEFFILEMODE));
  if (!opened) return fail_errno(cannot_write(file));
  return write_all(opened.get(), api::to_json(report), cannot_write(file));
}

}  // namespace

std::string summary_line(const JobReport& report) {
  std::string line = fmt::format("{} from {} on {} in {}; {:.0f}% local, {} sent", counted(report.result_rows, "row"),
                                 format_count(report.rows_scanned), counted(report.nodes.size(), "node"),
                                 format_duration(report.makespan), std::floor(report.locality * 100),
                                 format_bytes(static_cast<double>(report.network_bytes)));
  if (!report.missing.empty()) line += "; PARTIAL: missing ";
  for (const std::string& name : report.missing) line += (&name == report.missing.data() ? "" : ", ") + name;
  return line;
}

std::vector<Option> with_job_options(std::vector<Option> arguments, JobOptions& job) {
  JobRequest& request = job.request;
  arguments.insert(
      arguments.end(),
      {data_option(job.data),
       {"--format", "FORMAT", "table (the default), csv, spreadsheet or json", &job.format},
       {"--tz", "ZONE", "The zone of days, hours and printed times; by default the table's", &request.zone},
       {"--partial", "", "Answer from the nodes that are there, and name those that are not", &request.partial},
       {"--timeout", "SPAN", "How long a needed node may be silent; by default 30s", &request.timeout},
       {"--local", "", "Ask this node alone", &request.local},
       {"--threads", "N", "Use at most N threads on each node", &request.threads},
       {"--report", "FILE", "Write the job's figures to FILE as JSON", &job.report_file},
       {"--policy", "POLICY", "Where tasks run: min-min (the default), nearest-backlog, hadoop or local",
        &request.policy},
       {"--merge", "SHAPE", "How partial results meet: auto (the default), direct, tree or partitioned",
        &request.merge},
       {"--no-cache", "", "Compute everything afresh, as every job does", &job.no_cache}});
  return arguments;
}

Result<> run_job(const JobOptions& job) {
  GRIDFOLD_ASSIGN(const api::ResultFormat* format, api::find_format(job.format));
  const bool reporting = !job.report_file.empty();
  if (reporting) GRIDFOLD_TRY(check_report_file(job.report_file));
  GRIDFOLD_ASSIGN(const Session session, open_session(job.data, Access::read, job.request.timeout));

  const auto writer = format->open([reporting](std::string_view text) {
    // A closed pipe ends the job, unless its report is still wanted.
    Result<> written = write_output(text);
    return !written && reporting && is_closed_output(written.error()) ? Result<>() : written;
  });
  GRIDFOLD_ASSIGN(const JobReport report, session.service->run(job.request, *writer, [] { return false; }));
  GRIDFOLD_TRY(writer->finish());
  tell(summary_line(report));
  return reporting ? write_report(job.report_file, report) : Result<>();
}

}  // namespace gridfold::cli
