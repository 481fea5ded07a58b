// gridfold sql: answers a query over the whole fleet.
#include <memory>

#include "tools/cli/job_options.hpp"
#include "tools/cli/sql_shell.hpp"

namespace gridfold::cli {

Command sql_command() {
  const auto job = std::make_shared<JobOptions>();
  job->request.kind = "sql";
  std::string& query = job->request.arguments.emplace_back();
  return {.name = "sql",
          .summary = "Answer a query over the readings of every node",
          .examples = {"gridfold sql 'SELECT meter, sum(kwh) FROM readings GROUP BY meter'",
                       "gridfold sql --format csv --tz Europe/London \\\n"
                       "    \"SELECT date_trunc('day', ts) AS day, max(kw) FROM readings GROUP BY day ORDER BY day\""},
          .options = with_job_options(
              {{"QUERY", "", "One statement, in quotes; without it, a shell or a piped script", &query}}, *job),
          .run = [job, &query] {
            if (!query.empty()) return run_job(*job);
            return run_statements([&](const std::string& statement) {
              query = statement;
              return run_job(*job);
            });
          }};
}

}  // namespace gridfold::cli
