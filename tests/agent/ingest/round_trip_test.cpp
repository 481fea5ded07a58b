// Random tables, through each export format and back.
#include <algorithm>
#include <bit>
#include <cmath>
#include <random>

#include "agent/api/result_writer.hpp"
#include "agent/store/writer.hpp"
#include "tests/agent/ingest/importer.hpp"
#include "tests/support/setting.hpp"

namespace gridfold::test {
namespace {

using namespace std::string_view_literals;

constexpr std::array kLookalikes{""sv,     "007"sv, "17"sv,   "17.0"sv, "-1.5e3"sv, "1.2E+12"sv,
                                 "NULL"sv, "n/a"sv, "true"sv, "5 kW"sv, "$1"sv,     "2024-01-01"sv};
constexpr std::array kPieces{","sv,  ";"sv, "\""sv, "\n"sv, "\r"sv, " "sv, "\t"sv,    "="sv,
                             "\\"sv, "#"sv, "é"sv,  "a"sv,  "\0"sv, "'"sv, "\uFEFF"sv};

class RandomTable {
 public:
  // With `may_be_empty`, a column may have no value at all.
  RandomTable(std::uint64_t seed, bool may_be_empty) : random_(seed) {
    schema.key = {{"meter", below(3) == 0 ? Type::integer : Type::text}};
    constexpr std::array kTypes{Type::real, Type::text, Type::boolean};
    for (const char* name : {"kw", "note", "date", "zähler_id"}) schema.values.push_back({name, kTypes[below(3)]});
    rows = Rows(schema.values);
    std::vector<std::size_t> styles;
    while (styles.size() <= schema.values.size()) styles.push_back(below(kLookalikes.size() + 6));
    for (auto row = static_cast<std::int64_t>(1 + below(8)); row > 0; --row) {
      std::string series;
      append_id(series, schema.key[0].type == Type::text ? text(styles.back()) : std::to_string(below(1000)));
      append(rows.columns[Rows::kSeries], series);
      append(rows.columns[Rows::kTime], static_cast<std::int64_t>(random_()) / (below(4) == 0 ? 1'000'000 : 2));
      append(rows.columns[Rows::kOrigin], row);
      const bool is_gap = below(5) == 0;
      for (std::size_t i = 0; i < schema.values.size(); ++i) {
        Column& column = rows.columns[Rows::kFirstValue + i];
        (is_gap || below(3) == 0) && (may_be_empty || row > 1) ? append_null(column) : add_value(column, styles[i]);
      }
    }
  }

  TableSchema schema{.name = "t", .zone = "Europe/Berlin"};
  Rows rows;

 private:
  std::size_t below(std::size_t count) { return static_cast<std::size_t>(random_() % count); }

  // A column of one lookalike is the hardest to tell from another type.
  std::string text(std::size_t style) {
    if (style < kLookalikes.size()) return std::string(kLookalikes[style]);
    std::string joined;
    for (std::size_t count = below(5); count > 0; --count)
      joined += below(4) == 0 ? kLookalikes[below(kLookalikes.size())] : kPieces[below(kPieces.size())];
    return joined;
  }

  void add_value(Column& column, std::size_t style) {
    if (column.type == Type::text) return append(column, text(style));
    if (column.type == Type::boolean) return append(column, static_cast<std::int64_t>(below(2)));
    const auto any = std::bit_cast<double>(random_());
    const double decimal = static_cast<double>(below(2'000'000)) / 1000 - 1000;
    append(column, style % 3 == 0 && std::isfinite(any) ? any : style % 3 == 1 ? std::ldexp(decimal, 46) : decimal);
  }

  std::mt19937_64 random_;
};

std::string exported(Store& store, std::string_view format) {
  const Scan scan = scan_of(store, "t");
  std::string text;
  const auto writer = must(api::find_format(format))->open([&text](std::string_view piece) {
    text += piece;
    return Result<>();
  });
  ResultHeader header{.fields = scan.columns};
  header.zone = "Europe/Berlin";
  header.table = "t";
  header.key = {"meter"};
  must(writer->begin(header));
  for (const Batch& batch : batches_of(*must(store.pin(scan)))) must(writer->rows(batch));
  must(writer->finish());
  return text;
}

void check_round_trip(const RandomTable& table, std::string_view format, const ImportRequest& request) {
  Importer original;
  Writer writer(*original.store);
  must(writer.add(table.rows));
  must(writer.commit(table.schema, {}));
  const std::string file = exported(*original.store, format);
  INFO(file);
  Importer copy;
  copy.import(file, request);
  CHECK(copy.table() == original.table());
}

std::uint64_t seed_count() { return test::setting("GRIDFOLD_SEEDS", 12); }

TEST_CASE("a table comes back unchanged from every format, with the options that its export names") {
  for (std::uint64_t seed = 0; seed < seed_count(); ++seed) {
    const RandomTable table(seed, true);
    ImportRequest request{.key = {"meter"}, .precision = "ns"};
    if (table.schema.key[0].type == Type::text) request.types = {"meter=text"};
    for (const Field& field : table.schema.values)
      request.types.push_back(fmt::format("{}={}", field.name, sql_name(field.type)));
    for (const char* format : {"csv", "quoted", "jsonl", "line"}) check_round_trip(table, format, request);
  }
}

TEST_CASE("CSV with its text in quotes needs no types stated") {
  for (std::uint64_t seed = 0; seed < 2 * seed_count(); ++seed)
    check_round_trip(RandomTable(seed, false), "quoted", {.key = {"meter"}});
}

}  // namespace
}  // namespace gridfold::test
