// Runs a standing job over one period, and holds its result until it is known whether to keep it.
#pragma once

#include "agent/api/result_writer.hpp"
#include "agent/node/standing/job_scope.hpp"
#include "agent/node/standing/period_rows.hpp"

namespace gridfold::standing {

// The job's request, answered by the nodes that are there. One that would write is refused.
[[nodiscard]] Result<JobRequest> request_in(const Job& job, JobScope& scope);
[[nodiscard]] JobScope scope_of(const Job& job, PeriodNumber period, Bytes watch = {});

class HeaderOnly final : public ResultSink {
 public:
  Result<> begin(const ResultHeader& given) override {
    header = given;
    return {};
  }
  Result<> rows(const Batch& /*batch*/) override { return {}; }

  ResultHeader header;
};

class PeriodResult final : public ResultSink {
 public:
  PeriodResult(Store& store, const Job& job, PeriodNumber period) : store_(store), job_(job), period_(period) {}

  Result<> begin(const ResultHeader& header) override;
  Result<> rows(const Batch& batch) override;

  [[nodiscard]] Result<> rehearse();
  [[nodiscard]] Result<> deliver(const std::function<bool()>& abandoned);  // To the broker and to the table.
  [[nodiscard]] std::uint64_t row_count() const { return row_count_; }

 private:
  Store& store_;
  const Job& job_;
  const PeriodNumber period_;
  std::vector<Field> fields_;
  std::optional<PeriodRows> table_;
  std::unique_ptr<api::ResultWriter> json_;
  std::string message_;
  std::uint64_t row_count_ = 0;
};

// Carries out a backlog's step, to the row in the ledger, and tells the backlog where it succeeds.
[[nodiscard]] Result<> carry_out(const Step& step, Backlog& backlog, const Job& job, Store& store, const RunJob& run,
                                 std::int64_t now, const std::function<bool()>& abandoned);

}  // namespace gridfold::standing
