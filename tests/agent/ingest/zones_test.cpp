// Which zone a file's stamps are read in, and both changes of the clocks.
#include "agent/columns/calendar.hpp"
#include "tests/agent/ingest/importer.hpp"

namespace gridfold::test {
namespace {

const ImportRequest kBerlin{.zone = "Europe/Berlin"};

// Each reading's value is its place in time. `rows` has "HH:MM,meter,value" of the day on which clocks went back.
std::string autumn(std::initializer_list<const char*> rows) {
  std::string file = "ts,meter,kw\n";
  for (const char* row : rows) file += fmt::format("2024-10-27 {}\n", row);
  return file;
}

TEST_CASE("the hour that repeats is placed by the order of the rows") {
  const std::string files[] = {
      autumn({"01:30,a,0", "02:00,a,1", "02:30,a,2", "02:00,a,3", "02:30,a,4", "03:00,a,5"}),
      autumn({"03:00,a,5", "02:30,a,4", "02:00,a,3", "02:30,a,2", "02:00,a,1", "01:30,a,0"}),
      autumn({"01:30,a,0", "02:00,a,1", "02:00,a,3", "02:30,a,2", "02:30,a,4", "03:00,a,5"}),
  };
  for (const std::string& file : files) {
    Importer importer;
    importer.import(file, kBerlin);
    CHECK(importer.import(file).rows_repeated == 6);
    CHECK(importer.table() ==
          "ts meter:VARCHAR kw\n2024-10-26T23:30:00Z|a|0\n2024-10-27T00:00:00Z|a|1\n2024-10-27T00:30:00Z|a|2\n"
          "2024-10-27T01:00:00Z|a|3\n2024-10-27T01:30:00Z|a|4\n2024-10-27T02:00:00Z|a|5\n");
  }
}

TEST_CASE_FIXTURE(Importer, "each meter passes through that hour by itself") {
  import(autumn({"02:00,a,1", "02:00,b,1", "02:00,a,1", "02:00,b,2"}), kBerlin);
  CHECK(table() ==
        "ts meter:VARCHAR kw\n2024-10-27T00:00:00Z|a|1\n2024-10-27T00:00:00Z|b|1\n"
        "2024-10-27T01:00:00Z|a|1\n2024-10-27T01:00:00Z|b|2\n");
}

TEST_CASE_FIXTURE(Importer, "a file runs backwards even if its first megabyte has one time") {
  std::string file = "ts,meter,kw\n";
  for (int meter = 0; meter < 3000; ++meter) file += fmt::format("2024-10-27 03:00,{:m>200},3\n", meter);
  import(file + "2024-10-27 02:00,a,2\n2024-10-27 02:00,a,1\n", kBerlin);
  CHECK(table().starts_with("ts meter:VARCHAR kw\n2024-10-27T00:00:00Z|a|1\n2024-10-27T01:00:00Z|a|2\n"));
}

TEST_CASE_FIXTURE(Importer, "hours from 0 are the clock's, and periods count the time since midnight") {
  import("date,hour,kw\n2024-03-31,0,1\n2024-03-31,3,2\n", kBerlin);
  const ImportRequest periods{.interval_minutes = 30, .period = "sp"};
  import("date,sp,kw\n2024-10-27,1,3\n2024-10-27,50,4\n", periods);
  CHECK(table() ==
        "ts kw\n2024-03-30T23:00:00Z|1\n2024-03-31T01:00:00Z|2\n2024-10-26T22:00:00Z|3\n2024-10-27T22:30:00Z|4\n");
  CHECK_CONTAINS(refusal("date,sp,kw\n2024-03-31,47,1\n", periods), "is not one of that day's intervals");
}

TEST_CASE_FIXTURE(Importer, "what the clocks leave in doubt is refused") {
  CHECK_CONTAINS(refusal(autumn({"02:45,a,1", "02:15,a,2", "02:30,a,3", "02:00,a,4", "03:00,a,5"}), kBerlin),
                 "line 5: '2024-10-27 02:00' came twice in Europe/Berlin");
  CHECK_CONTAINS(refusal(autumn({"02:00,a,1", "02:00,a,2"})),
                 "clocks probably went back then: name the local zone with --tz");
  CHECK_CONTAINS(refusal("ts,kw\n2024-03-30 02:30,1\n2024-03-31 02:30,1\n", kBerlin),
                 "line 3: '2024-03-31 02:30' does not exist in Europe/Berlin");
}

TEST_CASE_FIXTURE(Importer, "a file that begins in that hour must say which pass it means") {
  const std::string file = autumn({"02:30,a,4", "03:00,a,5"});
  import(autumn({"01:30,a,0", "02:30,a,2"}), kBerlin);
  CHECK_CONTAINS(refusal(file), "begins in the hour that came twice");
  import(file, {.zone = "Etc/GMT-1"});
  CHECK(table() ==
        "ts meter:VARCHAR kw\n2024-10-26T23:30:00Z|a|0\n2024-10-27T00:30:00Z|a|2\n2024-10-27T01:30:00Z|a|4\n"
        "2024-10-27T02:00:00Z|a|5\n");
}

TEST_CASE_FIXTURE(Importer, "UTC is not assumed beside a column that states a zone") {
  const char* const file = "ts,offset,kw\n2024-01-01 12:00,+01:00,1\n";
  CHECK_CONTAINS(refusal(file), "the column offset may state the stamps' zone");
  CHECK_CONTAINS(refusal("ts,Time Zone,kw\n2024-07-01 12:00,EDT,1\n"), "name it with --tz");
  import(file, kBerlin);
  CHECK_CONTAINS(table(), "2024-01-01T11:00:00Z");
}

TEST_CASE("an interval that ends as the clocks change is placed, whichever clock stamped it") {
  const std::vector<const char*> cases[] = {
      {"10-27 01:00", "10-27 02:00", "10-27 03:00", "10-27 03:00", "10-27 04:00"},
      {"10-27 01:00", "10-27 02:00", "10-27 02:00", "10-27 03:00", "10-27 04:00"},
      {"10-27 02:00", "10-27 02:30", "10-27 03:00", "10-27 02:30", "10-27 03:00", "10-27 03:30"},
      {"10-27 02:00", "10-27 02:30", "10-27 02:00", "10-27 02:30", "10-27 03:00", "10-27 03:30"},
      {"03-31 01:00", "03-31 02:00", "03-31 04:00", "03-31 05:00"},
      {"03-31 01:00", "03-31 03:00", "03-31 04:00", "03-31 05:00"},
  };
  for (const auto& stamps : cases) {
    for (const bool backward : {false, true}) {
      std::string rows;
      for (std::size_t i = 0; i < stamps.size(); ++i)
        rows.insert(backward ? 0 : rows.size(), fmt::format("2024-{},{}\n", stamps[i], i));
      INFO(rows);
      Importer importer;
      importer.import("ts,kw\n" + rows, {.zone = "Europe/Berlin", .stamps = "end"});
      const Batch batch = batches_of(*must(importer.store->pin(scan_of(*importer.store, "t")))).at(0);
      const std::int64_t step = (stamps.size() == 6 ? 1800 : 3600) * kNanosPerSecond;
      const std::int64_t first_end = parse_iso_stamp(fmt::format("2024-{}", stamps[0]))->local -
                                     (stamps.size() == 4 ? 3600 : 7200) * kNanosPerSecond;
      REQUIRE(batch.rows() == stamps.size());
      for (std::size_t row = 0; row < batch.rows(); ++row)
        CHECK(batch.columns[0].integers[row] ==
              first_end + (static_cast<std::int64_t>(batch.columns[1].reals[row]) - 1) * step);
    }
  }
}

TEST_CASE_FIXTURE(Importer, "--stamps end is suggested where it fits") {
  CHECK_CONTAINS(refusal("ts,kw\n2024-03-31 01:00,1\n2024-03-31 02:00,1\n", kBerlin), "say --stamps end");
  const auto notes = [this](const char* file) { return notes_of(import(file, {.dry_run = true})); };
  CHECK_CONTAINS(notes("ts,kw\n2024-01-01 08:00,1\n2024-01-01 16:00,1\n2024-01-02 00:00,1\n"), "--stamps end");
  CHECK_CONTAINS(notes("interval end,kw\n2024-01-01 08:00,1\n"), "--stamps end");
  CHECK(notes("ts,kw\n2024-01-01 00:00,1\n2024-01-01 12:00,1\n2024-01-02 00:00,1\n").find("--stamps") ==
        std::string::npos);
}

TEST_CASE_FIXTURE(Importer, "a day whose midnight is skipped starts at the jump") {
  import("day,kwh\n2024-09-08,1\n", {.zone = "America/Santiago"});
  CHECK(table() == "ts kwh\n2024-09-08T04:00:00Z|1\n");
}

TEST_CASE_FIXTURE(Importer, "an assumed zone does not mix with stated ones") {
  const char* const plain = "ts,kw\n2024-01-01 12:00,1\n";
  const char* const stated = "ts,kw\n2024-01-02T12:00+01:00,1\n";
  SUBCASE("in one file") {
    CHECK_CONTAINS(refusal(std::string(plain) + "2024-01-02T12:00Z,1\n"), "some state their zone");
  }
  SUBCASE("assumed first") {
    CHECK_CONTAINS(notes_of(import(plain)), "Read times as UTC");
    CHECK_CONTAINS(refusal(plain, kBerlin), "was filled without --tz");
    CHECK_CONTAINS(refusal(stated), "say --tz UTC");
    import(stated, {.zone = "UTC"});
    CHECK(import(stated).rows_repeated == 1);
  }
  SUBCASE("stated first") {
    import(stated);
    CHECK_CONTAINS(refusal(plain), "name this file's zone with --tz");
    import(plain, kBerlin);
    CHECK(table() == "ts kw\n2024-01-01T11:00:00Z|1\n2024-01-02T11:00:00Z|1\n");
  }
}

}  // namespace
}  // namespace gridfold::test
