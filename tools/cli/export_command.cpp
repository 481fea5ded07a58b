// gridfold export: prints a whole table in a form that `import` reads.
#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "agent/columns/table.hpp"
#include "schema/letter_case.hpp"
#include "schema/text.hpp"
#include "tools/cli/console.hpp"
#include "tools/cli/job_options.hpp"
#include "tools/cli/session.hpp"

namespace gridfold::cli {
namespace {

struct ExportOptions {
  std::string table;
  JobOptions job{.request = {.kind = "sql"}, .format = "csv"};
};

struct HeaderSink final : ResultSink {
  Result<> begin(const ResultHeader& begun) override {
    header = begun;
    return {};
  }
  Result<> rows(const Batch& /*batch*/) override { return {}; }

  ResultHeader header;
};

// Without `node`, which the importing node supplies, unless only that tells several nodes' readings apart.
Result<ResultHeader> exported_columns(const std::string& from, const JobOptions& job) {
  GRIDFOLD_ASSIGN(const Session session, open_session(job.data, Access::read, job.request.timeout));
  JobRequest request = job.request;
  request.detach = false;
  request.arguments = {"SELECT * FROM " + from + " LIMIT 0"};
  HeaderSink sink;
  GRIDFOLD_ASSIGN(const JobReport report, session.service->run(request, sink, [] { return false; }));
  if (report.nodes.size() == 1 || std::ranges::count(sink.header.key, kNodeColumn) == 0)
    std::erase_if(sink.header.fields, [](const Field& field) { return field.name == kNodeColumn; });
  return sink.header;
}

std::string import_options(const ResultHeader& header, std::string_view format) {
  std::vector<std::string> key = header.key;
  const bool has_node = std::ranges::count(header.fields, kNodeColumn, &Field::name) > 0;
  if (has_node) std::ranges::replace(key, std::string(kNodeColumn), std::string("from_node"));
  std::vector<std::string> types;
  for (const Field& field : header.fields) {
    if (field.name == kNodeColumn || field.type == Type::timestamp || field.type == Type::integer) continue;
    types.push_back(field.name + "=" + (field.type == Type::text ? "text" : lower_case(sql_name(field.type))));
  }
  return fmt::format("{}--key {} --tz {}{}{}{}", has_node ? "--rename node=from_node " : "", fmt::join(key, ","),
                     header.zone, types.empty() ? "" : " --type ", fmt::join(types, ","),
                     format == "line" ? " --precision ns" : "");
}

Result<> export_table(const ExportOptions& options) {
  const std::string from = quoted_name(lower_case(options.table));
  GRIDFOLD_ASSIGN(const ResultHeader header, exported_columns(from, options.job));
  std::vector<std::string> columns;
  for (const Field& field : header.fields) columns.push_back(quoted_name(field.name));
  JobOptions job = options.job;
  job.request.arguments = {fmt::format("SELECT {} FROM {}", fmt::join(columns, ", "), from)};
  if (job.format == "csv") job.format = "quoted";
  GRIDFOLD_TRY(run_job(job));
  if (header.fields[0].name == kTimeColumn)
    tell("To import it as the same table, say " + import_options(header, job.format));
  return {};
}

}  // namespace

Command export_command() {
  const auto options = std::make_shared<ExportOptions>();
  return {.name = "export",
          .summary = "Print a table's rows from every node, in a form that imports again",
          .examples = {"gridfold export readings > readings.csv",
                       "gridfold export readings --local --format jsonl | gzip > mine.jsonl.gz"},
          .options = with_job_options({{"TABLE", "", "The table", &options->table, true}}, options->job),
          .run = [options] { return export_table(*options); }};
}

}  // namespace gridfold::cli
