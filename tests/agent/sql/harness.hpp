// Runs queries over a table in memory the way a fleet does: as splits, dealt over folds that drain and merge.
#pragma once

#include <memory>
#include <random>
#include <string>
#include <vector>

#include "agent/engine/fold.hpp"
#include "agent/engine/memory_budget.hpp"
#include "agent/engine/plan.hpp"
#include "tests/support/support.hpp"

namespace gridfold::test {

using Random = std::mt19937_64;
using Row = std::vector<std::string>;

// The table `t`, whose key is `meter`. Its rows have ts, meter, the values and node.
struct Table {
  explicit Table(std::vector<Field> values);

  // Cells are text, and empty for NULL.
  void add(const Row& row);

  // The scanned columns of rows `first` to `first + count`. One that is all NULL there is left out.
  [[nodiscard]] Split split(const Scan& scan, std::size_t first, std::size_t count) const;

  [[nodiscard]] Split split(const Scan& scan, std::span<const std::uint32_t> picked) const;

  void add_reference(const std::string& name, const std::vector<Field>& fields, const std::vector<Row>& cells);

  ReferenceTables references;
  TableSchema schema;
  Batch rows;
};

// With one value column `x`, a row a minute from 2024-01-01, and one meter on one node.
[[nodiscard]] Table series_of(Type type, const std::vector<std::string>& values);

struct Options {
  std::string zone = "UTC";
  std::uint64_t seed = 0;  // Decides where splits are cut, which rows come late, and which of 1 to 5 nodes gets which.
  std::uint64_t memory_bytes = 64'000'000;
};

inline constexpr std::int64_t kNow = 1'704'153'600'000'000'000;  // 2024-01-02

// Subqueries in expressions are run.
[[nodiscard]] Result<engine::QueryPlan> plan(const Table& table, const std::string& query, const Options& options = {});

[[nodiscard]] Result<std::unique_ptr<const Stage>> prepare(const Table& table, const std::string& query,
                                                           const std::string& zone = "UTC");

// Cells as text: NULL, shortest decimals, and ISO times.
[[nodiscard]] Result<std::vector<Row>> rows_of(Fold& fold, const std::string& zone = "UTC");
[[nodiscard]] Result<std::vector<Row>> run(const Table& table, const std::string& query, const Options& options = {});

// "a,b; c,d", or the error's message.
[[nodiscard]] std::string answer(const Table& table, const std::string& query, const Options& options = {});

[[nodiscard]] std::vector<std::string> split_text(std::string_view text, char separator);

}  // namespace gridfold::test
