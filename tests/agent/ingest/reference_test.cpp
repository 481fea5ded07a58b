// Files as reference tables: their columns' types, and what is refused.
#include "agent/columns/calendar.hpp"
#include "agent/ingest/byte_sources.hpp"
#include "agent/ingest/reference_file.hpp"
#include "tests/support/support.hpp"

namespace gridfold::test {
namespace {

Result<ReferenceFile> reference_from(const std::string& csv, ImportRequest request = {},
                                     const std::set<std::string>& zones = {}) {
  request.table = "t";
  request.file_name = "f.csv";
  return read_reference_file(request, source_of(csv), zones, std::filesystem::temp_directory_path());
}

Column first_column(const Result<ReferenceFile>& file) {
  return must(decode_column(must(file).table->rows.columns[0]));
}

}  // namespace

TEST_CASE("a reference table's columns get the narrowest types") {
  const ReferenceFile file = must(
      reference_from("\xEF\xBB\xBFMeter Id;Node;code;Price (€);valid "
                     "to;live;note;\r\n17;n1;007;0,25;31.12.9999;true;;\r\n-3;\"a;b\";12;1;01.04.2024;false;;\r\n"));
  CHECK(file.summary.notes.at(0) ==
        "Its columns are meter_id BIGINT, node VARCHAR, code VARCHAR, price DOUBLE, valid_to TIMESTAMP, live BOOLEAN, "
        "note BOOLEAN.");
  CHECK(must(decode_column(file.table->rows.columns[3])).reals == std::vector{0.25, 1.0});
  CHECK(timestamp_text(must(decode_column(file.table->rows.columns[4])).integers[0]) == "2261-12-31T00:00:00Z");
  CHECK(first_column(reference_from("meter\n1\n2\nA3\n")).type == Type::text);
  CHECK(first_column(reference_from("meter_id\n1.1\n1.10\n")).type == Type::text);
  CHECK(first_column(reference_from("a\n4711-02-03\n4712-02-03\n")).type == Type::text);
  CHECK(first_column(reference_from("meter\n7\n12\n", {.types = {"meter=text"}})).type == Type::text);
  CHECK_CONTAINS(must(reference_from("since,until\n2024-01-01,\n")).summary.notes.at(0), "until TIMESTAMP");
}

TEST_CASE("a reference file gives the same table however it was saved") {
  const Split clean = must(reference_from("meter,kw\nm1,0.5\nm2,\nm3,2\n")).table->rows;
  for (const char* saved :
       {"sep=;\r\nMeter;kW\r\nm1;0,5\r\nm2;\r\nm3;2\r\n", "Ratings,\n,\nmeter,kw\nm1,0.5\nm2,\nm3,2\n",
        "Ratings, 2024\n\nmeter;kw\nm1;0,5\nm2;\nm3;2\n", "meter\tkw\nm1\t0.5\nm2\tnone yet\nm3\t2\n"}) {
    CAPTURE(saved);
    CHECK(must(reference_from(saved, {.missing = {"none yet"}})).table->rows.columns == clean.columns);
  }
  CHECK(must(reference_from("place\nMill\nHill; north\nDale\nFord\n")).table->rows.rows == 4);
}

TEST_CASE("a reference table's times are read in the zone of the readings") {
  const auto first_time = [](const ImportRequest& request, const std::set<std::string>& zones) {
    return timestamp_text(first_column(reference_from("since\n2024-04-01\n", request, zones)).integers[0]);
  };
  CHECK(first_time({}, {"Europe/Berlin"}) == "2024-03-31T22:00:00Z");
  CHECK(first_time({.zone = "UTC"}, {"Europe/Berlin", "Asia/Tokyo"}) == "2024-04-01T00:00:00Z");
  CHECK_CONTAINS(must_fail(reference_from("since\n2024-04-01\n", {}, {"Europe/Berlin", "UTC"})).message,
                 "name one with --tz");
}

TEST_CASE("a spreadsheet's row of totals is refused, and rows that only resemble one are kept") {
  for (const char* saved : {"meter,kw\n1,10\n2,25\nTotal,35\n", "meter;kw\na;0,33\nb;0,33\nSumme:;0,665\n;\n",
                            "meter,feeder,kw\na,north,10\nb,south,25\n,,35\n"}) {
    CAPTURE(saved);
    CHECK_CONTAINS(must_fail(reference_from(saved)).message, "line 4: the last row adds up those above it");
  }
  for (const char* saved :
       {"meter,kw\na,10\nb,25\nc,35\n", "meter,kw\na,10\nb,25\nTotal,7\n", "meter,kw\nTotal,35\na,10\nb,25\n",
        "channel,unit\nl1,kW\nl2,kW\ntotal,kW\n", ",kw\n,10\n,25\n,35\n"}) {
    CAPTURE(saved);
    CHECK(must(reference_from(saved)).table->rows.rows == 3);
  }
}

TEST_CASE("a reference file in doubt is refused with the line and the cure") {
  std::string many = "n\n";
  for (int row = 0; row <= 131'072; ++row) many += "1\n";
  const std::pair<std::string, std::string> cases[] = {{"", "f.csv: the file is empty"},
                                                       {"a,b\n", "only a header"},
                                                       {"a,b\n1,2\n3\n", "line 3: the row that starts with"},
                                                       {"a,A\n1,2\n", "--rename"},
                                                       {"rating\n100\n250\ntbd\n", "--type rating=text"},
                                                       {"p\n0.1\n0.2\n0.3x\n", "line 4: "},
                                                       {"p\n2024-01-01\n2024-01-02\nsoon\n", "is not a time"},
                                                       {"a;p\nx;1,250\n", "--decimal"},
                                                       {"d\n01/04/2024\n", "--date-order"},
                                                       {"t\nM\xFCnster\n", "--encoding"},
                                                       {many, "at most 131,072 rows"}};
  for (const auto& [csv, says] : cases) CHECK_CONTAINS(must_fail(reference_from(csv)).message, says);
  CHECK(must_fail(reference_from("a\n1\n", {.key = {"a"}})).code == Errc::usage);
}

}  // namespace gridfold::test
