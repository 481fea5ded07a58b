// Real exports, against DuckDB's reading of them.
#include <algorithm>
#include <sstream>

#include "tests/agent/ingest/importer.hpp"

namespace gridfold::test {
namespace {

struct Export {
  const char* file;
  const char* zone;
  const char* column;
  const char* their_time;
  const char* their_value;
  const char* their_options = "";
};

const Export kExports[] = {
    {"lcl_2013/MAC000002.csv", "", "energy_kwh_hh", "strptime(tstp, '%m/%d/%Y %H:%M')", "#3"},
    {"lcl_MAC000002_full.csv", "", "kwh_hh_per_half_hour", "#2::TIMESTAMP", "#3"},
    {"opsd_germany_daily.csv", "", "wind_solar", "#1::TIMESTAMP", "#5"},
    {"enedis_linky.csv", "", "valeur", "#1::TIMESTAMPTZ", "#2", ", skip = 2"},
    {"uci_household_gaps.txt", "", "voltage", "strptime(#1 || #2, '%d/%m/%Y%H:%M:%S')", "#5"},
    {"lbnl_upmu/B90_raw_data.csv", "", "c1_ang_deg", "make_timestamp_ns(#1::BIGINT)", "#2"},
    {"pge_green_button.csv", "America/Los_Angeles", "cost", "strptime(#2 || ' ' || #3, '%m/%d/%Y %H:%M')::TIMESTAMPTZ",
     "replace(#7, '$', '')"},
    {"smard_generation_hourly.csv", "Europe/Berlin", "kernenergie_mwh_berechnete_auflösungen",
     "strptime(#1, '%d.%m.%Y %H:%M')::TIMESTAMPTZ", "replace(replace(#9, '.', ''), ',', '.')"},
};

TEST_CASE("real exports have DuckDB's rows, first and last time, and sum") {
  const std::optional<std::filesystem::path> folder = shared_data("meters");
  if (!folder || !find_program("duckdb")) return;
  for (const Export& e : kExports) {
    INFO(std::string(e.file));
    Importer importer;
    const ImportSummary summary = importer.import(read_file(*folder / e.file), {.zone = e.zone});
    std::vector<std::int64_t> times;
    double sum = 0;
    for (const Batch& batch : batches_of(*must(importer.store->pin({"t", {{"ts", Type::timestamp}, {e.column}}})))) {
      times.insert(times.end(), batch.columns[0].integers.begin(), batch.columns[0].integers.end());
      for (std::size_t row = 0; row < batch.rows(); ++row)
        sum += batch.columns[1].is_null(row) ? 0 : batch.columns[1].reals[row];
    }

    // In a zone with summer time, equal rows are the two passes of one hour.
    const std::string query = fmt::format(
        "SET TimeZone = '{}'; SELECT count(*), min(t), max(t), sum(v) FROM (SELECT {} epoch_ns({}) t, try_cast({} AS "
        "DOUBLE) v "
        "FROM read_csv('{}', all_varchar = true, header = true{}))",
        *e.zone != 0 ? e.zone : "UTC", *e.zone != 0 ? "" : "DISTINCT", e.their_time, e.their_value,
        (*folder / e.file).string(), e.their_options);
    const Finished theirs = run_shell("duckdb -noheader -list -separator ' ' -c " + shell_quoted(query));
    REQUIRE_MESSAGE(theirs.status == 0, theirs.err);
    std::uint64_t their_rows = 0;
    std::int64_t first = 0;
    std::int64_t last = 0;
    double their_sum = 0;
    std::istringstream(theirs.out) >> their_rows >> first >> last >> their_sum;
    REQUIRE(times.size() == their_rows);
    CHECK(summary.rows_added == their_rows);
    CHECK(std::ranges::min(times) == first);
    CHECK(std::ranges::max(times) == last);
    CHECK(sum == doctest::Approx(their_sum).epsilon(1e-9));
  }
}

}  // namespace
}  // namespace gridfold::test
