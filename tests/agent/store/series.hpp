// Writes regular readings of one meter, and sums them again.
#pragma once

#include "agent/store/writer.hpp"
#include "tests/agent/store/table_text.hpp"
#include "tests/support/support.hpp"

namespace gridfold::test {

// `count` readings of the table `t`, at the times from `first` on, each with the value `kw`.
inline Result<WriteCounts> write_series(Store& store, std::string_view meter, std::int64_t first, std::int64_t count,
                                        double kw, const WriteOptions& options = {}) {
  const TableSchema schema{.name = "t",
                           .key = {{"meter", is_numeric_id(meter) ? Type::integer : Type::text}},
                           .values = {{"kw", Type::real}}};
  std::string series;
  append_id(series, meter);
  Rows rows(schema.values);
  for (std::int64_t i = 0; i < count; ++i) {
    append(rows.columns[Rows::kSeries], series);
    append(rows.columns[Rows::kTime], first + i);
    append(rows.columns[Rows::kOrigin], i + 1);
    append(rows.columns[Rows::kFirstValue], kw);
  }
  Writer writer(store);
  GRIDFOLD_TRY(writer.add(rows));
  return writer.commit(schema, options);
}

inline std::shared_ptr<const Snapshot> pin_kw(Store& store, std::vector<ColumnRange> ranges = {}) {
  return must(store.pin({"t", {{"kw", Type::real}}, std::move(ranges)}));
}

inline double sum_of(const Snapshot& snapshot) {
  double sum = 0;
  for (const Batch& batch : batches_of(snapshot)) {
    for (const double kw : batch.columns[0].reals) sum += kw;
  }
  return sum;
}

}  // namespace gridfold::test
