// Files of JSON Lines and of line protocol.
#include <random>

#include "agent/ingest/json_object.hpp"
#include "tests/agent/ingest/importer.hpp"

namespace gridfold::test {
namespace {

TEST_CASE_FIXTURE(Importer, "JSON's types are kept, nested values get flat names, and a late column counts") {
  import(R"({"Time": "2024-01-01T10:00:00+01:00", "meter": "007", "E": {"P": [1.500, 2]}, "code": "12", "on": true}

{"meter": "007", "Time": "2024-01-02T00:00Z", "E": null, "code": "", "note": " \u00e9 ", "big": 9007199254740993})");
  CHECK(table() ==
        "ts meter:VARCHAR e_p_1 e_p_2 code:VARCHAR on:BOOLEAN note:VARCHAR big:VARCHAR\n"
        "2024-01-01T09:00:00Z|007|1.5|2|12|1|NULL|NULL\n"
        "2024-01-02T00:00:00Z|007|NULL|NULL||NULL| é |9007199254740993\n");
}

TEST_CASE("a flat object reads as it does through the library, which a leading tab calls for") {
  constexpr std::array kValues{"1",
                               "-2.50",
                               "0",
                               "0.5",
                               "01",
                               "1.",
                               ".5",
                               "+1",
                               "1.2.3",
                               "-",
                               "1e3",
                               "true",
                               "null",
                               "nul",
                               "\"a b\"",
                               "\"\"",
                               "\"\\n\"",
                               "\"",
                               "9007199254740993",
                               "0.30000000000000004",
                               "[1]",
                               ""};
  constexpr std::string_view kDamage = "\"\\,:{} \n";
  const auto outcome = [](const std::string& json) {
    Datapoint point;
    if (!read_json_object(json, point)) return std::string("refused");
    std::string all;
    for (const Datum& datum : point.data())
      all += fmt::format("{} {} {} {} {};", datum.name, sql_name(datum.type), datum.is_null, datum.text, datum.number);
    return all;
  };
  std::mt19937 random(1);
  for (int trial = 0; trial < 2000; ++trial) {
    std::string json =
        fmt::format(R"({{"a":{}, "b" : {} }})", kValues[random() % kValues.size()], kValues[random() % kValues.size()]);
    if (trial % 2 == 0) json[random() % json.size()] = kDamage[random() % kDamage.size()];
    REQUIRE_MESSAGE(outcome(json) == outcome("\t" + json), json);
  }
}

TEST_CASE_FIXTURE(Importer, "JSON's numbers have decimal points, whatever --decimal says") {
  import(R"({"ts": 1704067200, "kwh": 1.234})", {.decimal_mark = "comma"});
  CHECK(table() == "ts kwh\n2024-01-01T00:00:00Z|1.234\n");
}

TEST_CASE_FIXTURE(Importer, "line protocol's tags are the key, and every escape and type is read") {
  import(R"(# comment
my\ load,site=a\,b\ c\=d,Bay=1 kw=-1.5e1,n=7i,u=8u,on=T,note="say \"hi\", \\ c:\x
two" 1704067200000000001
my\ load,Bay=2 kw=2   -1)"
         "\r\n");
  CHECK(table() ==
        "ts bay:BIGINT site:VARCHAR kw n u on:BOOLEAN note:VARCHAR\n"
        "1969-12-31T23:59:59.999999999Z|2||2|NULL|NULL|NULL|NULL\n"
        "2024-01-01T00:00:00.000000001Z|1|a,b c=d|-15|7|8|1|say \"hi\", \\ c:\\x\ntwo\n");
}

TEST_CASE_FIXTURE(Importer, "--measurement and --precision choose and scale") {
  import("# DDL\nCREATE DATABASE x\na x=1 1704067200\nb y=2 1704067200\n", {.measurement = "b", .precision = "s"});
  CHECK(table() == "ts y\n2024-01-01T00:00:00Z|2\n");
}

TEST_CASE("a line is read rightly wherever the window ends") {
  for (std::size_t padding = 0; padding < 48; padding += 3) {
    Importer importer;
    importer.import(
        fmt::format("m x=1 0\n#{}\nm x=12,s=\"a\nb\" 1704067200000000000\n", std::string(131072 - 50 + padding, '-')));
    CHECK(importer.table().ends_with("2024-01-01T00:00:00Z|12|a\nb\n"));
  }
}

TEST_CASE_FIXTURE(Importer, "a bad line refuses the file, with its place and cause") {
  const std::pair<std::string, const char*> cases[] = {
      {"m x=1 0\nm x=ERR 0\n", "line 2: 'ERR' in field 'x' is not a number"},
      {"m x=1 0\nm x=\"ERR\" -1\n", "line 2: 'ERR' in column x is not a number"},
      {"m x=1 0\nm,a x=1 0\n", "line 2: expected NAME=VALUE at 'a x=1 0'"},
      {"m x=1 0\nm,a=1\n", "line 2: expected a space and then fields"},
      {"m x=1 0\nm s=\"a 0\n", "line 2: the quote in field 's' is never closed"},
      {"m x=1 0\nm x=2 0\n", "line 2: x is '2'"},
      {"m x=1,x=2 0\n", "line 1: 'x' comes twice"},
      {"m x=1\n", "line 1: the reading has no timestamp"},
      {"m x=1 1704067200\n", "say --precision"},
      {"a x=1 0\nb x=1 0\n", "line 2: the measurement 'b' follows 'a'"},
      {"{\"ts\": 1704067200, \"x\": 1}\n{\"ts\": 17", "line 2: this is not one whole JSON object"},
      {"{\"ts\": 1704067200, \"x\": 1}\n7\n", "line 2: this is JSON, but not an object"},
      {"{\"x\": 1}\n", "line 1: no column holds a date"},
      {"{\"x\": " + std::string(100'000, '['), "more than 16 levels deep"},
  };
  for (const auto& [file, message] : cases) CHECK_CONTAINS(refusal(file), message);
}

}  // namespace
}  // namespace gridfold::test
