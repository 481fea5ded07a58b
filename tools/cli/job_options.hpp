// What `sql` and `run` share: the job options, and running a job with them.
#pragma once

#include <string>
#include <vector>

#include "agent/api/service.hpp"
#include "tools/cli/command.hpp"

namespace gridfold::cli {

struct JobOptions {
  std::string data;
  JobRequest request;
  std::string format = "table";
  std::string report_file;
};

// The command's own `arguments`, then the job options.
[[nodiscard]] std::vector<Option> with_job_options(std::vector<Option> arguments, JobOptions& job);

// Puts the files into the request. Each of `paths` is then only a name.
[[nodiscard]] Result<> read_shipped_files(std::vector<std::string>& paths, JobRequest& request);

// Rows, nodes, time, locality and bytes sent.
[[nodiscard]] std::string summary_line(const JobReport& report);

// Gives a sink that passes the result on to `writer`.
using Tap = std::function<ResultSink&(ResultSink& writer)>;

// Prints the result on standard output, and then one line about the job on standard error.
[[nodiscard]] Result<> run_job(const JobOptions& job, const Tap& tap = {});

}  // namespace gridfold::cli
