// One small table in the forms in which people save it, and the files that are refused.
#include "tests/agent/ingest/importer.hpp"

namespace gridfold::test {
namespace {

using namespace std::string_view_literals;

TEST_CASE("every form gives the same table") {
  const struct {
    const char* name;
    std::string_view file;
    ImportRequest request;
  } forms[] = {
      {"clean", "ts,meter,kw\n2024-01-02 10:00:00,a,1234.5\n2024-01-13 10:00:00,b,\n"},
      {"Windows", "\xEF\xBB\xBFTS,Meter,kW\r\n2024-01-02T10:00,a,1234.5\r\n2024-01-13T10:00,b,NULL"},
      {"old Mac, tabs", "ts\tmeter\tkw\r2024-01-02 10:00\ta\t1234.5\r2024-01-13 10:00\tb\t\r"},
      {"German", "Datum;Uhrzeit;Meter;kW\n02.01.2024;10:00;a;1.234,5\n13.01.2024;10:00;b;-\n"},
      {"American, unsorted", "kw,meter,time\nn/a,b,1/13/2024 10:00 AM\n\"1,234.5\",a,1/2/2024 10:00 AM\n"},
      {"quoted and padded",
       "\"ts\", \"meter\" ,kw \n\"2024-01-02 10:00\", \" a \", 1.2345e3 \n2024-01-13 10:00,b,\"\"\n"},
      {"epoch", "timestamp|meter|kw\n1704189600000|a|1234.5\n1705140000000|b|?\n"},
      {"empty rows and cells", "\nts,meter,kw,\n2024-01-02 10:00,a,1234.5\n  \n2024-01-13 10:00,b,,,\n,,,\n"},
      {"title and units", "Load report,,\n,,\nts,meter,kw\nUTC,-,kW\n2024-01-02 10:00,a,1234.5\n2024-01-13 10:00,b,\n"},
      {"preamble", "sep=;\nExported;2024-02-01\n\nts;meter;kw\n2024-01-02 10:00;a;1234.5\n2024-01-13 10:00;b;\n"},
      {"joined files", "ts,meter,kw\n2024-01-02 10:00,a,1234.5\nts,meter,kw\n2024-01-13 10:00,b,\n"},
      {"data frame", ",ts,meter,kw\n0,2024-01-02 10:00,a,1234.5\n1,2024-01-13 10:00,b,NaN\n"},
      {"units in cells", "ts,meter,kw\n2024-01-02 10:00,a,1234.5 kW\n2024-01-13 10:00,b,\n"},
      {"renamed", "ts,Who?,P+\n2024-01-02 10:00,a,1234.5\n2024-01-13 10:00,b,\n", {.renames = {"who=meter", "P+=kw"}}},
      {"no header", "1704189600,a,1234.5\n1705140000,b,\n", {.renames = {"column2=meter", "column3=kw"}}},
      {"no header, a title",
       "sep=;\n2024-01-02 10:00;a;1234,5\n2024-01-13 10:00;b;\n",
       {.renames = {"column2=meter", "column3=kw"}}},
      {"skipped", "node,ts,meter,kw\nn1,2024-01-02 10:00,a,1234.5\nn1,2024-01-13 10:00,b,\n", {.skipped = {"node"}}},
      {"Latin 1",
       "ts,Z\xE4hler,kw\n2024-01-02 10:00,a,1234.5\n2024-01-13 10:00,b,\n",
       {.renames = {"zähler=meter"}, .encoding = "latin1"}},
      {"ends",
       "ts,meter,kw\n2024-01-02 10:15,a,1234.5\n2024-01-13 10:15,b,\n",
       {.stamps = "end", .interval_minutes = 15}},
      {"own mark", "ts,meter,kw\n2024-01-02 10:00,a,1234.5\n2024-01-13 10:00,b,-9999\n", {.missing = {"-9999"}}},
      {"periods",
       "date,hour,meter,kw\n2024-01-02,11,a,1234.5\n2024-01-13,11,b,\n",
       {.interval_minutes = 60, .period = "hour"}},
      {"UTC says the header",
       "Time (UTC),meter,kw\n2024-01-02 10:00,a,1234.5\n2024-01-13 10:00,b,\n",
       {.zone = "Asia/Tokyo"}},
      {"like an export", "ts,meter,kw\n2024-01-02T10:00Z,a,\"1,234.5\"\n2024-01-13T10:00Z,b,\n"},
      {"short years", "ts,meter,kw\n2/1/24 10:00,a,1234.5\n13/1/24 10:00,b,\n", {.date_order = "dmy"}},
  };
  for (const auto& form : forms) {
    INFO(std::string(form.name));
    Importer importer;
    CHECK(importer.import(form.file, form.request).rows_added == 2);
    CHECK(importer.table() == "ts meter:VARCHAR kw\n2024-01-02T10:00:00Z|a|1234.5\n2024-01-13T10:00:00Z|b|NULL\n");
  }
}

TEST_CASE_FIXTURE(Importer, "a refusal names the place, the value and the cure") {
  const struct {
    std::string_view file;
    const char* message;
    ImportRequest request;
  } cases[] = {
      {"", "f.csv: the file is empty"},
      {"ts,kw\n1/2/2024,1\n", "line 2: no date in the file shows whether '1/2/2024' has the day or the month first"},
      {"ts,kw\n24/01/31,1\n", "--date-order"},
      {"ts,kw\n13/1/2024,1\n1/13/2024,1\n", "line 3: '1/13/2024' is not a date with the day first"},
      {"ts;kw\n2024-01-01;1.234\n", "line 2: no number in the file shows whether '1.234' has decimals or thousands"},
      {"ts;kw\n2024-01-01;1,5\n2024-01-02;1.5\n", "line 3: '1.5' in column kw is not a number with a decimal comma"},
      {"ts,kw\n2024-01-01,1.234\n2024-01-02,\"1,5\"\n",
       "line 3: '1,5' in column kw is not a number with a decimal point"},
      {"ts,kw\n2024-01-01,1\n2024-01-02,ERR\n", "line 3: 'ERR' in column kw is not a number"},
      {"ts,kw\n2024-01-01,1 kW\n2024-01-02,1 kW\n2024-01-03,1 W\n",
       "line 4: '1 W' in column kw is not a number with 'kW'"},
      {"ts,kw\nsoon,1\n2024-01-02,2\n", "line 2: 'soon' in column 'ts' is not a time"},
      {"ts,kw\n2024-01-01,1\nTotal,1\n", "line 3: 'Total'"},
      {"ts,m,kw\n2024-01-01,a,1\nlost,link\n2024-01-02,a,1\n", "line 3: the row that starts with 'lost' has 2 cells"},
      {"ts,kw\n2024-01-01,1,5\n",
       "line 2: the row that starts with '2024-01-01' has 3 cells, but the header in line 1 has 2"},
      {"ts,kw,\n2024-01-01,1,5\n", "line 2: '5' is in column 3, which has no header"},
      {"ts,note,kw\n2024-01-01,\"a\nb\",1\n2024-01-02,\"c,2\n", "line 4: a quote is never closed"},
      {"ts,note\n2024-01-01,Z\xE4hler\n", "line 2: 'Z\\xE4hler' is not UTF-8"},
      {"ts,meter,kw\n2024-01-01,a,1\n2024-01-02,,1\n", "line 3: the key column meter needs a value"},
      {"ts,A,A*\n2024-01-01,1,2\n", "same column name as an earlier header; give it another with --rename 'A*=NAME'"},
      {"ts,Node,kw\n2024-01-01,1,2\n", "--rename 'Node=NAME'"},
      {"2024-01-01,1\n2024-01-02,2,3\n", "has 3 cells, but the row in line 1 has 2"},
      {"ts,kw\n2024-01-01,1\n", "say how long it is with --interval", {.stamps = "end"}},
      {"ts,kw\n2024-01-01,\x81\n", "line 2 is not in cp1252", {.encoding = "cp1252"}},
      {"ts,kw\n", "there is no encoding 'klingon'", {.encoding = "klingon"}},
      {"ts,kw\n", "there is no format 'cvs'", {.format = "cvs"}},
      {"meter,kw\na,1\n", "line 2: no column holds a date"},
      {"date,1,2,3,4,5,6,7,8,9,10,11,12\n2024-01-01,1,1,1,1,1,1,1,1,1,1,1,1\n",
       "the 12 columns '1' to '12' do not divide a day"},
      {"ts;kwh;firmware\n2024-01-01;1,234;2.1\n", "line 2: '1,234' in column kwh may have decimals"},
      {"ts,m,kw\n2024-01-01,a,1\nts,m,kw,v\n2024-01-02,a,1,2\n", "line 3: the row that starts with 'ts' has 4 cells"},
      {"ts,mpan,kw\n2024-01-01,1.20001E+12,1\n", "a spreadsheet has rounded the id"},
      {"date,hour,kw\n2024-01-01,1,5\n2024-01-01,2,6\n", "say --period hour --interval MINUTES"},
      {"ts,kw\n2024-01-01,offline\n", "name it with --missing", {.types = {"kw=double"}}},
      {"ts,kw\n2024-01-01,1\n", "--type: there is no column kv", {.types = {"kv=text"}}},
      {"[{\"ts\": 1}]", "JSON"},
      {"\x1F\x8B\x08", "the gzip data is cut short"},
      {"t\0s\0"sv, "UTF-16"},
      {"ts,kw\n2024-01-01,1\n", "--key: there is no column kv; did you mean kw?", {.key = {"kv"}}},
      {"ts,kw\n2024-01-01,1\n", "--rename: there is no column 'x'", {.renames = {"x=y"}}},
      {"", "--tag takes NAME=VALUE", {.tags = {"meter"}}},
      {"", "--tz: unknown time zone 'Berlin'", {.zone = "Berlin"}},
      {"", "--on-conflict takes refuse or replace", {.on_conflict = "skip"}},
      {"", "as in my_table", {.table = "my table"}},
  };
  for (const auto& c : cases) {
    INFO(std::string(c.file));
    CHECK_CONTAINS(refusal(c.file, c.request), c.message);
  }
  CHECK_CONTAINS(refusal("ts,kw\n2024-01-01," + std::string(3 << 20, '1')), "line 2 is longer than the limit of 2 MiB");
  CHECK_CONTAINS(refusal("ts" + std::string(2000, ',')), "line 1 has more than 1024 columns");
  CHECK(std::filesystem::is_empty(scratch.path()));
}

TEST_CASE_FIXTURE(Importer, "each column keeps what its cells say") {
  import("ts,ok,note,postcode,count,cost\n2024-01-01,True,\"say \"\"hi\"\",\nthen\",01067,9007199254740993,-$0.5\n");
  CHECK(table() ==
        "ts ok:BOOLEAN note:VARCHAR postcode:VARCHAR count:VARCHAR cost\n"
        "2024-01-01T00:00:00Z|1|say \"hi\",\nthen|01067|9007199254740993|-0.5\n");
}

TEST_CASE_FIXTURE(Importer, "the last row of a long file decides its date order, its decimal mark and a type") {
  std::string file = "ts;meter;kw;late;never\n";
  for (int meter = 0; meter < 90000; ++meter) file += fmt::format("1/2/2024;{};1.250;;\n", meter);
  const ImportSummary summary = import(file + "1/13/2024;0;0,5;x;\n");
  CHECK_CONTAINS(notes_of(summary), "Made no column for never");
  CHECK(table().starts_with("ts meter:BIGINT kw late:VARCHAR\n2024-01-02T00:00:00Z|0|1250|NULL\n"));
}

TEST_CASE("a column for each hour is a row for each hour, however it is headed") {
  using Label = std::string (*)(int hour);
  const Label labels[] = {
      [](int hour) { return fmt::format("{:02}:00 - {:02}:00", hour, (hour + 1) % 24); },
      [](int hour) { return fmt::format("{}:00", hour); },
      [](int hour) { return fmt::format("{}:00", (hour + 1) % 24); },
      [](int hour) { return fmt::format("{}:00 {}", (hour + 11) % 12 + 1, hour < 12 ? "AM" : "PM"); },
      [](int hour) { return fmt::format("{}.0", hour); },
      [](int hour) { return fmt::format("HE{:02}", hour + 1); },
  };
  for (const Label label : labels) {
    std::string header = "meter,date";
    std::string row = "a,2024-03-31";
    for (int hour = 0; hour < 24; ++hour) {
      header += "," + label(hour);
      row += hour == 0 || hour == 3 || hour == 23 ? fmt::format(",{}", hour) : ",";
    }
    INFO(header);
    Importer importer;
    importer.import(fmt::format("{}\n{}", header, row), {.zone = "Europe/Berlin", .renames = {"value=kwh"}});
    CHECK(importer.table() ==
          "ts meter:VARCHAR kwh\n2024-03-30T23:00:00Z|a|0\n2024-03-31T01:00:00Z|a|3\n2024-03-31T21:00:00Z|a|23\n");
  }
}

TEST_CASE_FIXTURE(Importer, "gzip and another encoding are undone, over many buffers") {
  std::string file = "ts,note\n";
  for (int row = 0; row < 9000; ++row) file += fmt::format("{},é€ {}\n", 1704067200 + row, row);
  const std::string path = shell_quoted(scratch.write("plain", file).string());
  const std::string packed =
      run_shell(fmt::format("iconv -f utf-8 -t utf-16 {0} >{0}16; head -c 999 {0}16 | gzip; tail -c +1000 {0}16 | gzip",
                            path))
          .out;
  CHECK_CONTAINS(refusal(packed), "say --encoding utf-16");
  CHECK_CONTAINS(refusal(packed.substr(0, packed.size() - 3), {.encoding = "utf-16"}), "cut short");
  CHECK(import(packed, {.encoding = "utf-16"}).rows_added == 9000);
  CHECK(import(file).rows_repeated == 9000);
}

TEST_CASE_FIXTURE(Importer, "a dry run shows how a file is read, refuses what the import would, and stores nothing") {
  const std::string notes =
      notes_of(import("Zeit;Meter;kW\n13.01.2024 10:00;007;1,5\n", {.zone = "Europe/Berlin", .dry_run = true}));
  CHECK_CONTAINS(notes,
                 "Columns: ts TIMESTAMP, meter VARCHAR, kw DOUBLE\nLine 2: 2024-01-13T10:00:00+01:00, '007', 1.5");
  CHECK(table().empty());
  import("ts,kw\n2024-01-01,1\n");
  CHECK_CONTAINS(refusal("ts,kw\n2024-01-01,2\n", {.dry_run = true}), "but the table has '1'");
}

TEST_CASE("quotes and line ends are read rightly wherever the window ends") {
  for (std::size_t padding = 0; padding < 32; ++padding) {
    Importer importer;
    const std::string file =
        "ts,note\r\n2024-01-01," + std::string(131072 - 50 + padding, 'x') + "\r\n2024-01-02,\"a\"\"b\" \r\n";
    CHECK_CONTAINS(importer.refusal(file + "bad,\r\n"), "line 4:");
    importer.import(file);
    CHECK(importer.table().ends_with("x\n2024-01-02T00:00:00Z|a\"b\n"));
  }
}

}  // namespace
}  // namespace gridfold::test
