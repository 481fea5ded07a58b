// The result formats, read back by independent parsers where there are any.
#include <bit>
#include <cmath>
#include <nlohmann/json.hpp>
#include <random>

#include "agent/api/result_writer.hpp"
#include "tests/agent/api/fixtures.hpp"

namespace gridfold::test {
namespace {

std::string written(std::string_view format, const ResultHeader& header, const Batch& batch) {
  std::string text;
  const auto writer = must(api::find_format(format))->open([&text](std::string_view piece) {
    text += piece;
    return Result<>();
  });
  must(writer->begin(header));
  must(writer->rows(batch));
  must(writer->finish());
  return text;
}

std::string written(std::string_view format, const Column& column) {
  return written(format, {.fields = {{"c", column.type}}}, {{column}});
}

std::vector<std::string> random_texts(std::span<const std::string_view> pieces) {
  std::mt19937 random(7);
  std::vector<std::string> values(500);
  for (std::string& value : values) {
    for (auto count = random() % 6; count > 0; --count) value += pieces[random() % pieces.size()];
  }
  return values;
}

TEST_CASE("every type, and NULL, in each format") {
  CHECK(written("csv", sample_header(), sample_batch()) == kSampleCsv);
  CHECK(written("table", sample_header(), sample_batch()) ==
        "meter  ts                                         kw                     n  ok\n"
        "-----  ------------------------  -------------------  --------------------  -----\n"
        "m1     2024-03-31T01:00:00Z      0.30000000000000004                     7  true\n"
        "       1969-12-31T23:59:59.500Z                  -12  -9223372036854775808  false\n"
        "NULL   NULL                                     NULL                  NULL  NULL\n");
  const auto json = nlohmann::json::parse(written("json", sample_header(), sample_batch()));
  CHECK(json.at("complete").dump() == "true");
  CHECK(json.at("columns").at(2).dump() == R"({"name":"kw","type":"DOUBLE"})");
  CHECK(json.at("rows").dump() == R"([["m1","2024-03-31T01:00:00Z",0.30000000000000004,7,true],)"
                                  R"(["","1969-12-31T23:59:59.500Z",-12,-9223372036854775808,false],)"
                                  R"([null,null,null,null,null]])");
}

TEST_CASE("a result without rows still names its columns") {
  const Column none{.type = Type::real};
  CHECK(written("csv", none) == "c\n");
  CHECK(written("table", none) == "c\n-\n");
  CHECK(nlohmann::json::parse(written("json", none)).at("rows").dump() == "[]");
}

TEST_CASE("times are shown in the header's zone") {
  ResultHeader header = sample_header();
  header.zone = "Europe/Berlin";
  CHECK_CONTAINS(written("csv", header, sample_batch()), "m1,2024-03-31T03:00:00+02:00,");
}

TEST_CASE("any double reads back as itself") {
  std::mt19937_64 random(1);
  Column column{.type = Type::real, .reals = {0.1, 1e22, -0.0, 5e-324, -1.7976931348623157e308}};
  while (column.reals.size() < 5000) {
    if (const auto value = std::bit_cast<double>(random()); std::isfinite(value)) column.reals.push_back(value);
  }
  std::string csv = written("csv", column);
  CHECK(csv.starts_with("c\n0.1\n1e+22\n-0\n5e-324\n"));
  char* next = csv.data() + 2;
  for (const double value : column.reals) CHECK(std::strtod(next, &next) == value);

  column.reals = {-NAN, INFINITY, -INFINITY};
  CHECK(written("csv", column) == "c\nnan\ninf\n-inf\n");
  CHECK(nlohmann::json::parse(written("json", column)).at("rows").dump() == R"([["NaN"],["Infinity"],["-Infinity"]])");
}

TEST_CASE("DuckDB reads any text back from CSV unchanged") {
  if (!find_program("duckdb")) return;
  constexpr std::array<std::string_view, 10> kPieces{",", "\"", "\n", "\r", " ", "=", "'", "\\", "é", "a"};
  const std::vector<std::string> values = random_texts(kPieces);
  const Scratch scratch;
  const auto file = scratch.write("texts.csv", written("csv", texts(values)));
  const std::string query = fmt::format(
      R"(FROM read_csv('{}', auto_detect = false, header = true, columns = {{c: 'VARCHAR'}}, quote = '"', escape = '"',
                       new_line = '\n', allow_quoted_nulls = false))",
      file.native());
  const auto rows = nlohmann::json::parse(run_shell("duckdb -json -c " + shell_quoted(query)).out);
  REQUIRE(rows.size() == values.size());
  for (std::size_t row = 0; row < values.size(); ++row) CHECK(rows[row].at("c").get<std::string>() == values[row]);
}

TEST_CASE("only the spreadsheet format guards text that would be a formula") {
  const Column column = texts({"=1+1", " @x", "-a", "a;=b", "\t+1"});
  CHECK(written("csv", column) == "c\n=1+1\n\" @x\"\n-a\na;=b\n\"\t+1\"\n");
  CHECK(written("spreadsheet", column) == "\xEF\xBB\xBF\"c\"\n\"'=1+1\"\n\"' @x\"\n\"'-a\"\n\"a;=b\"\n\"'\t+1\"\n");
  CHECK(written("spreadsheet", {.type = Type::real, .reals = {-1.5}}).ends_with("\n-1.5\n"));
}

TEST_CASE("JSON is valid whatever the bytes, and keeps all that is UTF-8") {
  constexpr std::array<std::string_view, 12> kPieces{"\"",   "\\",       "\n",       std::string_view("\0", 1),
                                                     "\x7F", "\xC2\x9B", "é",        "😀",
                                                     "a",    "\xFF",     "\xE2\x82", "\xED\xA0\x80"};
  CHECK(nlohmann::json::accept(written("json", texts(random_texts(kPieces)))));

  const std::vector<std::string> values = random_texts(std::span(kPieces).first(9));
  const auto rows = nlohmann::json::parse(written("json", texts(values))).at("rows");
  for (std::size_t row = 0; row < values.size(); ++row) CHECK(rows.at(row).at(0).get<std::string>() == values[row]);
}

TEST_CASE("a table lines up wide characters and disarms control characters") {
  const Batch batch{{texts({"東京", "a\nb\x1b[2J", "\xFF\xC2\x9B"}), {.type = Type::integer, .integers = {1, 2, 3}}}};
  CHECK(written("table", {.fields = {{"c", Type::text}, {"n", Type::integer}}}, batch) ==
        "c            n\n"
        "-----------  -\n"
        "東京         1\n"
        "a\\nb\\x1b[2J  2\n"
        "\\xff\\u009b   3\n");
}

TEST_CASE("one huge cell does not pad every row of a table") {
  std::vector<std::string> values(1000, "a");
  values.front().assign(100'000, 'x');
  const ResultHeader header{.fields = {{"a", Type::text}, {"b", Type::text}}};
  CHECK(written("table", header, {{texts(values), texts(values)}}).size() < 400'000);
}

TEST_CASE("a long result leaves in bounded pieces while it is still arriving") {
  Column column{.type = Type::integer};
  column.integers.assign(200'000, 123'456);
  for (const char* format : {"table", "csv", "json"}) {
    std::vector<std::size_t> pieces;
    const auto writer = must(api::find_format(format))->open([&pieces](std::string_view piece) {
      pieces.push_back(piece.size());
      return Result<>();
    });
    must(writer->begin({.fields = {{"n", Type::integer}}}));
    must(writer->rows({{column}}));
    REQUIRE(pieces.size() > 4);
    CHECK(*std::ranges::max_element(pieces) < 300'000);
  }
}

}  // namespace
}  // namespace gridfold::test
