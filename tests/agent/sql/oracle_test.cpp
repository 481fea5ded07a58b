// Random queries must give DuckDB's answers. GRIDFOLD_ORACLE_ROUNDS runs more of them than the default, and
// GRIDFOLD_ORACLE_FIRST starts with another round than 0.
#include <cmath>
#include <cstdlib>

#include "agent/columns/calendar.hpp"
#include "tests/agent/sql/random_query.hpp"
#include "tests/support/setting.hpp"

namespace gridfold::test {
namespace {

constexpr int kQueriesPerRound = 120;

std::optional<double> number_in(const std::string& cell) {
  char* end = nullptr;
  const double value = std::strtod(cell.c_str(), &end);
  return !cell.empty() && *end == '\0' ? std::optional(value) : std::nullopt;
}

bool same_cell(const std::string& ours, const std::string& theirs) {
  if (ours == theirs || (ours == "nan" && theirs == "-nan")) return true;
  if (const auto a = parse_iso_stamp(ours), b = parse_iso_stamp(theirs); a && b) {
    return a->local == b->local && a->offset == b->offset;
  }
  const auto a = number_in(ours);
  const auto b = number_in(theirs);
  const bool both_whole = (ours + theirs).find_first_of(".e") == std::string::npos;
  return a && b && !both_whole && std::abs(*a - *b) <= 1e-9 * std::abs(*b) + 1e-12;
}

// The first difference; empty where there is none.
std::string difference(const std::vector<Row>& ours, const std::vector<Row>& theirs) {
  if (ours.size() != theirs.size()) return fmt::format("{} rows, not {}", ours.size(), theirs.size());
  for (std::size_t row = 0; row < ours.size(); ++row) {
    for (std::size_t i = 0; i < theirs[row].size(); ++i) {
      const std::string& cell = ours[row].at(i);
      if (cell != "-0" ? same_cell(cell, theirs[row][i]) : same_cell("0", theirs[row][i])) continue;
      return fmt::format("row {}, column {}: {}, not {}", row + 1, i + 1, cell, theirs[row][i]);
    }
  }
  return "";
}

std::string duck_table(const Scratch& scratch, const std::string& name, std::string_view columns,
                       const std::vector<Row>& rows) {
  std::string csv;
  for (const Row& row : rows) {
    for (const std::string& cell : row) csv += cell + (&cell == &row.back() ? '\n' : ',');
  }
  return fmt::format("CREATE TABLE {} AS FROM read_csv('{}', header = false, auto_detect = false, columns = {});\n",
                     name, scratch.write(name + ".csv", csv).string(), columns);
}

std::vector<std::vector<Row>> ask_duckdb(const std::filesystem::path& duckdb, const std::vector<Row>& rows,
                                         const std::vector<RandomReference>& references,
                                         const std::vector<RandomQuery>& queries, const std::string& zone) {
  const Scratch scratch;
  std::string script =
      fmt::format("SET threads = 1; SET TimeZone = '{}';\n{}", zone, duck_table(scratch, "t", kDuckColumns, rows));
  for (const RandomReference& table : references)
    script += duck_table(scratch, table.name, table.duck_columns, table.rows);
  for (const RandomQuery& query : queries) script += "SELECT '#';\nSELECT '>', * FROM (" + query.theirs + ");\n";
  const Finished finished = run_shell(shell_quoted(duckdb.string()) + " -list -noheader -nullvalue NULL < " +
                                      shell_quoted(scratch.write("queries.sql", script).string()));
  REQUIRE_MESSAGE(finished.err.empty(), finished.err);
  std::vector<std::vector<Row>> answers;
  for (const std::string& line : split_text(finished.out, '\n')) {
    if (line == "#") answers.emplace_back();
    if (line.starts_with(">|")) answers.back().push_back(split_text(line.substr(2), '|'));
  }
  return answers;
}

}  // namespace

TEST_CASE("random queries over random rows agree with DuckDB, however the rows are dealt or spilled") {
  const auto duckdb = find_program("duckdb");
  if (!duckdb) return;
  const std::uint64_t first = setting("GRIDFOLD_ORACLE_FIRST", 0);
  for (std::uint64_t round = first; round < first + setting("GRIDFOLD_ORACLE_ROUNDS", 2); ++round) {
    Random random(round);
    const std::string zone = round % 2 == 0 ? "UTC" : "Europe/Berlin";
    const std::vector<Row> rows = random_rows(random);
    Table table(random_fields());
    for (const Row& row : rows) table.add(row);
    const std::vector<RandomReference> references = random_references(random);
    for (const RandomReference& small : references) table.add_reference(small.name, small.fields, small.rows);
    std::vector<RandomQuery> queries(kQueriesPerRound);
    for (RandomQuery& query : queries) query = random_query(random, zone == "UTC");

    const auto expected = ask_duckdb(*duckdb, rows, references, queries, zone);
    REQUIRE(expected.size() == queries.size());
    for (std::size_t i = 0; i < queries.size(); ++i) {
      const auto ours = run(table, queries[i].ours, {zone, random(), i % 3 == 0 ? 100'000U : 64'000'000U});
      const std::string fault = ours ? difference(*ours, expected[i]) : ours.error().message;
      CHECK_MESSAGE(fault.empty(), "round ", round, ": ", queries[i].ours, "\n", fault);
    }
  }
}

}  // namespace gridfold::test
