// COMTRADE records: small ones in every coding, and real ones against a second reader, in awk.
#include <algorithm>
#include <sstream>

#include "agent/ingest/byte_sources.hpp"
#include "agent/ingest/file_source.hpp"
#include "tests/agent/ingest/importer.hpp"

namespace gridfold::test {
namespace {

using namespace std::string_literals;

// A secondary current with a ratio of 100, and two digital channels of one name.
std::string record(std::string_view coding, std::string_view data, std::string_view rates = "1\n1000,2") {
  return fmt::format(
      "--- file type: CFG ---\nSub,Relay,2013\n3,1A,2D\n1,IA,,,A,0.5,1,0,-9,9,500,5,S\n1,Trip,,,0\n2,Trip,,,0\n50\n{}\n"
      "02/01/2024,10:00:00.000000\n02/01/2024,10:00:00.001000\n{}\n2\n-5h30,x\n0,0\n--- file type: DAT ---\n{}",
      rates, coding, data);
}

TEST_CASE("every coding gives the same primary values, and NULL for a missing one") {
  const auto binary = [](const std::string& value, const std::string& missing) {
    return "\1\0\0\0\0\0\0\0"s + value + "\1\0\2\0\0\0\xF4\1\0\0"s + missing + "\2\0"s;
  };
  const std::string records[] = {
      record("ASCII", "1,0,-4,1,0\r\n2,500,99999,0,1\r\n\x1A"),
      record("ASCII", "1,7, -4,1,0\n2,507,,0,1", "0\n0,2"),
      record("BINARY", binary("\xFC\xFF", "\0\x80"s)),
      record("BINARY32", binary("\xFC\xFF\xFF\xFF", "\0\0\0\x80"s), "0\n0,2"),
      record("float32", binary("\0\0\x80\xC0"s, "\xFF\xFF\xFF\xFF") + "\r\n", "2\n50,1\n1000,2"),
  };
  for (const std::string& file : records) {
    Importer importer;
    importer.import(file);
    CHECK(importer.table() ==
          "ts device:VARCHAR station:VARCHAR ia_a trip_d1:BOOLEAN trip_d2:BOOLEAN\n"
          "2024-01-02T15:30:00.001Z|Relay|Sub|NULL|0|1\n2024-01-02T15:30:00Z|Relay|Sub|-100|1|0\n");
  }
}

TEST_CASE_FIXTURE(Importer, "a record that contradicts itself is refused") {
  CHECK_CONTAINS(refusal(record("ASCII", "1,0,1,0,0\n")), "declares 2 samples, but the data has 1");
  CHECK_CONTAINS(refusal(record("BINARY", std::string(36, '\1'))), "declares 2 samples, but the data has more");
  CHECK_CONTAINS(refusal(record("ASCII", "1,0,1,0\n")), "sample 1 has 4 fields, but the configuration calls for 5");
  CHECK_CONTAINS(refusal(record("ASCII", "1,0,1,0,0\n2,0,1,0,0\n", "0\n0,2")), "sample 2 has no time after");
  CHECK_CONTAINS(refusal(record("TEXT", "")), "line 11 of the configuration: the type of the data is not");
}

// Prints the samples and the sum of all primary values. `od` has written binary data as one 16-bit word a field.
constexpr std::string_view kSecondReader = R"(
  NR == FNR { if (FNR == 2) n = $2 + 0
              if (FNR > 2 && FNR <= 2 + n) { r = toupper($13) ~ /S/ ? $11 / $12 : 1; a[FNR - 2] = $6 * r; b[FNR - 2] = $7 * r }
              next }
  { rows++; for (i = 1; i <= n; i++) if ($(i + skip) != 99999 && $(i + skip) != -32768) sum += a[i] * $(i + skip) + b[i] }
  END { printf "%d %.17g", rows, sum })";

struct RealRecord {
  const char* config;
  const char* data;
  int sample_bytes;  // 0 for ASCII.
  const char* first;
  const char* last;
  const char* encoding = "";
};

const RealRecord kRealRecords[] = {
    {"real_1999_bin", "real_1999_bin", 64, "2021-02-17T22:27:49.159106", "2021-02-17T22:27:54.15"},
    {"generator_test1", "generator_test1", 20, "2007-06-25T19:13:57.789757", "2007-06-25T19:14:02.089583"},
    {"generator_test2", "generator_test2", 62, "2007-01-01T12:22:50.407500", "2007-01-01T12:22:52.707326"},
    {"ascii_1991", "ascii_1991", 0, "2015-09-17T10:52:52.987545", "2015-09-17T10:53:10.323378", "gbk"},
    {"samples/sample_ascii", "samples/sample_ascii", 0, "2011-01-12T11:25:30.075011", "2011-01-12T11:25:30.107511"},
    {"samples/sample_ascii", "samples/sample_ascii_missing", 0, "2011-01-12T11:25:30.075011",
     "2011-01-12T11:25:30.107511"},
    {"samples/sample_ascii_utf-8", "samples/sample_ascii", 0, "2011-01-12T11:25:30.075011",
     "2011-01-12T11:25:30.107511"},
    {"samples/sample_sub_char", "samples/sample_ascii", 0, "2011-01-12T", "2011-01-12T"},
    {"samples/sample_bin", "samples/sample_bin", 18, "2017-01-07T15:35:41.958268", "2017-01-07T15:35:41.958528"},
    {"samples/sample_bin", "samples/sample_bin_missing", 18, "2017-01-07T15:35:41.958268",
     "2017-01-07T15:35:41.958528"},
    {"samples/sample_iso8859-1", "samples/sample_iso8859-1", 0, "2011-01-12T11:25:30.075011",
     "2011-01-12T11:25:30.107511", "latin1"},
    {"samples/sample_iso8859-1_bin", "samples/sample_iso8859-1_bin", 18, "2011-01-12T11:25:30.750110",
     "2011-01-12T11:25:30.782610", "latin1"},
};

double sum_of_numbers(Store& store) {
  double sum = 0;
  for (const Batch& batch : batches_of(*must(store.pin(scan_of(store, "t"))))) {
    for (const Column& column : batch.columns) {
      for (std::size_t row = 0; row < column.reals.size(); ++row) sum += column.is_null(row) ? 0 : column.reals[row];
    }
  }
  return sum;
}

TEST_CASE("real records have the second reader's samples and sum, and the times that their rates or stamps give") {
  const std::optional<std::filesystem::path> folder = shared_data("comtrade");
  if (!folder) return;
  for (const RealRecord& real : kRealRecords) {
    INFO(std::string(real.config), " with ", std::string(real.data));
    Importer importer;
    const auto config = importer.scratch.write("r.CFG", read_file(*folder / (real.config + ".cfg"s)));
    const auto data = importer.scratch.write("r.DAT", read_file(*folder / (real.data + ".dat"s)));
    const ImportSummary summary = importer.import(must(read_up_to(must(open_for_import(config)), std::string::npos)),
                                                  {.encoding = real.encoding});

    const std::string as_text = real.sample_bytes == 0
                                    ? "cat"
                                    : fmt::format("od -An -v -td2 -w{} | sed 's/^ *//; s/  */,/g'", real.sample_bytes);
    std::istringstream theirs(
        run_shell(fmt::format("cat {} | {} | LC_ALL=C awk -F, -v skip={} {} {} -", shell_quoted(data.string()), as_text,
                              real.sample_bytes == 0 ? 2 : 4, shell_quoted(kSecondReader),
                              shell_quoted(config.string())))
            .out);
    std::uint64_t rows = 0;
    double sum = 0;
    theirs >> rows >> sum;
    CHECK(summary.rows_added == rows);
    CHECK(sum_of_numbers(*importer.store) == doctest::Approx(sum).epsilon(1e-9));
    const std::vector<std::string> times = lines_of(*must(importer.store->pin({"t", {{"ts", Type::timestamp}}})));
    CHECK_CONTAINS(times.front(), real.first);
    CHECK_CONTAINS(times.back(), real.last);
  }
}

TEST_CASE_FIXTURE(Importer, "real records in one file") {
  const std::optional<std::filesystem::path> folder = shared_data("comtrade");
  if (!folder) return;
  CHECK_CONTAINS(refusal(read_file(*folder / "ascii_cff_2013.cff")), "declares 45,600 samples, but the data has 186");
  CHECK(import(read_file(*folder / "samples/sample_ascii.cff"), {.table = "ascii"}).rows_added == 40);
  CHECK(import(read_file(*folder / "samples/sample_float32.cff")).rows_added == 301);
  CHECK_CONTAINS(table(), "2021-02-17T17:37:15.422969065Z|example|EXAMPLE|");
}

}  // namespace
}  // namespace gridfold::test
