// Turns one period's result into the rows of a table, which then take the place of all that the period had.
#pragma once

#include "agent/api/service.hpp"
#include "agent/node/standing/standing_job.hpp"
#include "agent/store/writer.hpp"

namespace gridfold::standing {

inline constexpr std::string_view kJobColumn = "job";  // The key of a result that has no other.

// The table that a result with these columns goes into.
[[nodiscard]] Result<TableSchema> results_table(const Job& job, std::span<const Field> fields);

class PeriodRows {
 public:
  // `fields` are those that gave `table`.
  PeriodRows(Store& store, const Job& job, PeriodNumber period, TableSchema table, std::span<const Field> fields);

  [[nodiscard]] Result<> add(const Batch& batch);
  [[nodiscard]] Result<> commit();
  [[nodiscard]] Result<> rehearse();  // In place of `commit`: makes its checks, and writes nothing.

 private:
  [[nodiscard]] Result<std::string> series_of(const Batch& batch, std::size_t row) const;
  [[nodiscard]] WriteOptions options() const;

  const std::string name_;
  const TimeWindow window_;
  const TableSchema table_;
  std::map<std::string, std::size_t, std::less<>> places_;  // Of the result's columns.
  Writer writer_;
  std::int64_t origin_ = Rows::kStored;
};

// A result's rows that belong to the period. Where the job has an overlap others are left out, and else refused.
[[nodiscard]] Result<Batch> rows_of_period(const Job& job, PeriodNumber period, std::span<const Field> fields,
                                           const Batch& batch);

}  // namespace gridfold::standing
