// Every real export, against DuckDB's reading of it.
#include <algorithm>
#include <limits>
#include <sstream>

#include "tests/agent/ingest/importer.hpp"

namespace gridfold::test {
namespace {

// In `their_rows`, FILE is the file with every cell as text. It gives the time as t, and the values in order.
struct Export {
  const char* files;  // Or a folder of them.
  const char* their_rows;
  ImportRequest request;
  const char* their_options = "header = true";
};

const Export kExports[] = {
    {"ETTh1.csv", "SELECT date::TIMESTAMP t, * EXCLUDE (date) FROM FILE"},
    {"ausgrid_customer12_wide.csv",
     "SELECT date::TIMESTAMP + to_minutes((name::DOUBLE * 60)::INT) t, value FROM (UNPIVOT FILE ON * EXCLUDE (date))"},
    {"ausnet_wide.csv",
     "SELECT strptime(date || name[:5], '%d/%b/%Y%H:%M') t, value FROM (UNPIVOT FILE ON COLUMNS(':'))"},
    {"enedis_linky.csv", "SELECT #1::TIMESTAMPTZ t, #2 FROM FILE", {}, "header = true, skip = 2"},
    {"lbnl_upmu/B90_raw_data.csv", "SELECT make_timestamp_ns(#1::BIGINT) t, COLUMNS('\\[') FROM FILE"},
    {"lbnl_upmu/FG_raw_data.csv", "SELECT make_timestamp_ns(#1::BIGINT) t, COLUMNS('\\[') FROM FILE"},
    {"lbnl_upmu/FL_raw_data.csv", "SELECT make_timestamp_ns(#1::BIGINT) t, COLUMNS('\\[') FROM FILE"},
    {"lcl_2013", "SELECT strptime(tstp, ['%Y-%m-%d %H:%M:%S', '%m/%d/%Y %H:%M']) t, #3 FROM FILE"},
    {"lcl_MAC000002_full.csv", "SELECT DISTINCT #2::TIMESTAMP t, #3 FROM FILE"},
    {"lcl_daily_block_1.csv", "SELECT day::TIMESTAMP t, COLUMNS('energy') FROM FILE"},
    {"opsd_germany_daily.csv", "SELECT date::TIMESTAMP t, * EXCLUDE (date) FROM FILE"},
    {"pge_green_button.csv",
     "SELECT strptime(#2 || ' ' || #3, '%m/%d/%Y %H:%M')::TIMESTAMPTZ t, usage, replace(cost, '$', '') FROM FILE",
     {.zone = "America/Los_Angeles"}},
    {"pjm_AEP_hourly.csv",
     "SELECT (#1::TIMESTAMP - INTERVAL 1 HOUR)::TIMESTAMPTZ t, #2 FROM FILE",
     {.zone = "America/New_York", .stamps = "end"}},
    {"smard_generation_hourly.csv",
     "SELECT strptime(#1, '%d.%m.%Y %H:%M')::TIMESTAMPTZ t, replace(replace(COLUMNS('MWh'), '.', ''), ',', '.') FROM "
     "FILE",
     {.zone = "Europe/Berlin"}},
    {"uci_electricity_3clients.csv", "SELECT #1::TIMESTAMP t, #2 FROM FILE", {}, "header = false"},
    {"uci_household_28days.txt", "SELECT strptime(#1 || #2, '%d/%m/%Y%H:%M:%S') t, COLUMNS('_|Volt') FROM FILE"},
    {"uci_household_gaps.txt", "SELECT strptime(#1 || #2, '%d/%m/%Y%H:%M:%S') t, COLUMNS('_|Volt') FROM FILE"},
    {"wpd_substation_demand.csv", "SELECT #1::TIMESTAMP t, #2 FROM FILE"},
};

struct Totals {
  std::uint64_t rows = 0;
  std::int64_t first = std::numeric_limits<std::int64_t>::max();
  std::int64_t last = 0;
  std::vector<double> sums;
};

Totals our_totals(const std::filesystem::path& files, const ImportRequest& request) {
  Importer importer;
  if (is_directory(files)) {
    for (const auto& file : std::filesystem::directory_iterator(files)) importer.import(read_file(file), request);
  } else {
    importer.import(read_file(files), request);
  }
  Scan scan = scan_of(*importer.store, "t");
  std::erase_if(scan.columns, [](const Field& field) { return field.type != Type::real && field.name != "ts"; });
  Totals totals{.sums = std::vector<double>(scan.columns.size() - 1)};
  for (const Batch& batch : batches_of(*must(importer.store->pin(scan)))) {
    totals.rows += batch.rows();
    totals.first = std::min(totals.first, std::ranges::min(batch.columns[0].integers));
    totals.last = std::max(totals.last, std::ranges::max(batch.columns[0].integers));
    for (std::size_t i = 0; i < totals.sums.size(); ++i) {
      const Column& column = batch.columns[i + 1];
      for (std::size_t row = 0; row < batch.rows(); ++row)
        totals.sums[i] += column.is_null(row) ? 0 : column.reals[row];
    }
  }
  return totals;
}

Totals their_totals(const std::filesystem::path& files, const Export& e) {
  const std::string query = fmt::format(
      "SET TimeZone = '{}'; CREATE TABLE FILE AS FROM read_csv('{}', all_varchar = true, {}); "
      "SELECT count(*), epoch_ns(min(t)), epoch_ns(max(t)), sum(try_cast(COLUMNS(* EXCLUDE (t)) AS DOUBLE)) FROM ({})",
      e.request.zone.empty() ? "UTC" : e.request.zone, (is_directory(files) ? files / "*" : files).string(),
      e.their_options, e.their_rows);
  const Finished theirs = run_shell("duckdb -noheader -list -separator ' ' -c " + shell_quoted(query));
  REQUIRE_MESSAGE(theirs.status == 0, theirs.err);
  Totals totals;
  std::istringstream figures(theirs.out);
  figures >> totals.rows >> totals.first >> totals.last;
  for (double sum = 0; figures >> sum;) totals.sums.push_back(sum);
  return totals;
}

TEST_CASE("real exports have DuckDB's rows, first and last time, and sums") {
  const std::optional<std::filesystem::path> folder = shared_data("meters");
  if (!folder || !find_program("duckdb")) return;
  for (const Export& e : kExports) {
    INFO(std::string(e.files));
    const Totals ours = our_totals(*folder / e.files, e.request);
    const Totals theirs = their_totals(*folder / e.files, e);
    CHECK(ours.rows == theirs.rows);
    CHECK(ours.first == theirs.first);
    CHECK(ours.last == theirs.last);
    CHECK(std::ranges::equal(ours.sums, theirs.sums,
                             [](double a, double b) { return a == doctest::Approx(b).epsilon(1e-9); }));
  }
}

}  // namespace
}  // namespace gridfold::test
