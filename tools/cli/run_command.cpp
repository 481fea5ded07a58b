// gridfold run: runs a job of a named kind over a table.
#include <memory>

#include "tools/cli/job_options.hpp"

namespace gridfold::cli {

Command run_command() {
  const auto job = std::make_shared<JobOptions>();
  return {.name = "run",
          .summary = "Run a job, such as wordcount, over a table",
          .examples = {"gridfold run wordcount books --format csv",
                       "gridfold run wordcount books --policy hadoop --report hadoop.json"},
          .options = with_job_options(
              {{"KIND", "", "The kind of job: wordcount, or empty, which takes a number of tasks in place of a table",
                &job->request.kind, true},
               {"TABLE", "", "The table, then whatever else the kind takes", &job->request.arguments, true}},
              *job),
          .run = [job] { return run_job(*job); }};
}

}  // namespace gridfold::cli
