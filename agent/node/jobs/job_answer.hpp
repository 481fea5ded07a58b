// A job that is computed, and whose rows have yet to be written.
#pragma once

#include "agent/node/jobs/job_host.hpp"

namespace gridfold {

struct JobAnswer {
  std::vector<Field> fields;
  std::string zone = "UTC";
  std::function<Result<>(const BatchSink&)> emit_rows = [](const BatchSink&) { return Result<>(); };
  JobReport report;
  std::optional<TableSchema> table;  // The one whose rows it is made of.
  wire::BriefT brief;
  std::shared_ptr<const ChargedFold> fold;  // That gives the rows, if one does.
};

[[nodiscard]] inline JobAnswer answer_of(std::vector<Field> fields, Batch rows, JobReport report) {
  return {.fields = std::move(fields),
          .emit_rows = [rows = std::move(rows)](const BatchSink& sink) { return sink(rows); },
          .report = std::move(report)};
}

}  // namespace gridfold
