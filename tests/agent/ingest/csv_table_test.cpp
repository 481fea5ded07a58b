// How files become a table: its key, its columns, and readings that come twice.
#include <algorithm>
#include <numeric>
#include <random>

#include "tests/agent/ingest/importer.hpp"

namespace gridfold::test {
namespace {

std::string key_of(const Store& store) {
  std::string key;
  for (const Field& field : store.table("t").value_or(StoredTable{}).schema.key) key += field.name + " ";
  return key;
}

TEST_CASE("the key is the columns that name a device") {
  const struct {
    const char* file;
    const char* key;
    ImportRequest request;
  } cases[] = {
      {"ts,meter,feeder,kw\n2024-01-01,m1,f1,1\n", "meter feeder "},
      {"ts,LCLid,kwh\n2024-01-01,MAC1,1\n", "lclid "},
      {"ts,MeterNo,status,tariff_id,cost,watts\n2024-01-01,17,E1,3,2,250\n", "meterno "},
      {"id,ts,sensor,kw\n1,2024-01-01,a,1\n2,2024-01-02,a,1\n", "sensor "},
      {"ts,id,kw\n2024-01-01,1,5\n2024-01-01,2,6\n", "id "},
      {"ts,item,kw\n2024-01-01,client_12,1\n", "item "},
      {"ts,meter,quantity,value\n2024-01-01,a,kw,1\n2024-01-01,a,volts,230\n2024-01-02,a,kw,2\n", "meter quantity "},
      {"ts,meter,grid,type\n2024-01-01,1520.5,3,Electric usage\n", "node "},
      {"ts,meter,feeder,kw\n2024-01-01,m1,f1,1\n", "meter node ", {.key = {"Meter", "node"}}},
      {"ts,kw\n2024-01-01,1\n", "site ", {.tags = {"site=north"}}},
  };
  for (const auto& c : cases) {
    Importer importer;
    importer.import(c.file, c.request);
    CHECK_MESSAGE(key_of(*importer.store) == c.key, std::string(c.file));
  }
}

TEST_CASE_FIXTURE(Importer, "in doubt about the key, the import proposes one") {
  const char* const file = "ts,x,kw\n2024-01-01,7,0.5\n2024-01-01,9,0.5\n2024-01-02,7,0.6\n";
  CHECK_CONTAINS(refusal(file), "say --key x");
  CHECK(import(file, {.key = {"x"}}).rows_added == 3);
}

TEST_CASE_FIXTURE(Importer, "numeric ids are BIGINT until one would lose something") {
  import("ts,meter_id,kw\n2024-01-01,7,1\n");
  CHECK(import("ts,meter_id,kw\n2024-01-01,7.0,1\n").rows_repeated == 1);
  CHECK(table() == "ts meter_id:BIGINT kw\n2024-01-01T00:00:00Z|7|1\n");
  CHECK_CONTAINS(notes_of(import("ts,meter_id,kw\n2024-01-01,007,2\n")), "meter_id is text from now on");
  CHECK(table() == "ts meter_id:VARCHAR kw\n2024-01-01T00:00:00Z|007|2\n2024-01-01T00:00:00Z|7|1\n");
}

TEST_CASE_FIXTURE(Importer, "a later file must fit the table") {
  import("ts,meter,kw\n2024-01-01,a,1\n");
  CHECK_CONTAINS(refusal("ts,kw\n2024-01-02,1\n"), "say --tag meter=VALUE");
  CHECK_CONTAINS(refusal("ts,meter,power\n2024-01-02,a,1\n"), "say --rename power=kw");
  CHECK_CONTAINS(refusal("ts,meter,kw\n2024-01-02,a,1\n", {.tags = {"site=x"}}), "cannot become meter and site");
  CHECK_CONTAINS(refusal("ts,meter,kw\n2024-01-02,a,high\n"), "'high' in column kw is not a number");
  CHECK_CONTAINS(refusal("words\n", {.text = true}), "holds readings");
  CHECK_CONTAINS(notes_of(import("ts,kw,volts\n2024-01-01,,230\n", {.tags = {"meter=a"}})),
                 "Added values to 1 reading");
  CHECK(table() == "ts meter:VARCHAR kw volts\n2024-01-01T00:00:00Z|a|1|230\n");
}

TEST_CASE_FIXTURE(Importer, "a table remembers its files' units, and that their stamps marked ends") {
  import("ts,e\n2024-01-01 01:00,1 kWh\n", {.stamps = "end", .interval_minutes = 60});
  store = nullptr;
  store = must(Store::open(scratch.path(), "n1"));
  CHECK_CONTAINS(refusal("ts,e\n2024-01-02 01:00,1\n"), "say --stamps end or --stamps start");
  for (const char* file : {"ts,e\n2024-01-02,1000 Wh\n", "ts,e\nUTC,Wh\n2024-01-02,1000\n"})
    CHECK_CONTAINS(refusal(file, {.stamps = "start"}), "the file has e in 'wh', but table t has it in 'kwh'");
  CHECK(import("ts,e\nUTC,[KWH]\n2024-01-02,1\n", {.stamps = "start"}).rows_added == 1);
}

TEST_CASE_FIXTURE(Importer, "a file with too many series is refused where it passes the limit") {
  context.most_series = 2;
  const std::string file = "ts,meter,kw\n2024-01-01,a,1\n2024-01-01,b,1\n2024-01-02,a,1\n";
  CHECK_CONTAINS(refusal(file + "2024-01-02,c,1\nbad,,\n"), "line 5: there are more than 2 series");
  CHECK(import(file).rows_added == 3);
}

TEST_CASE("at its limit, the count of series refuses nearly every new one, and none that it has admitted") {
  constexpr int kMost = 70'000;
  SeriesLimit limit(kMost);
  const auto admitted = [&limit](int end) {
    int count = 0;
    for (int series = 0; series < end; ++series) count += limit.admit("t", std::to_string(series)) ? 1 : 0;
    return count;
  };
  CHECK(admitted(kMost) == kMost);
  CHECK(admitted(kMost + 10'000) < kMost + 1500);
  CHECK(admitted(kMost) == kMost);
}

TEST_CASE_FIXTURE(Importer, "a reading is stored once, and a second value is refused unless it replaces") {
  const ImportSummary twice = import("ts,meter,kw\n2024-01-01,a,5\n2024-01-02,a,7\n2024-01-01,a,5.0\n2024-01-02,a,7\n");
  CHECK((twice.rows_read == 4 && twice.rows_added == 2 && twice.rows_repeated == 2));
  const char* const correction = "ts,meter,kw\n2024-01-03,a,1\n2024-01-02,a,8\n";
  CHECK_CONTAINS(refusal(correction),
                 "line 3: kw is '8' for meter 'a' at 2024-01-02T00:00:00Z, but the table has '7'; if this corrects it");
  CHECK_CONTAINS(refusal("ts,meter,kw\n2024-01-04,a,1\n2024-01-04,a,2\n"),
                 "but line 2 has '1'; if these are two meters");
  CHECK(import(correction, {.on_conflict = "replace"}).rows_replaced == 1);
  CHECK_CONTAINS(table(), "2024-01-02T00:00:00Z|a|8\n");
}

TEST_CASE_FIXTURE(Importer, "a table that is new here takes the fleet's key and zone, and the fleet may refuse it") {
  context.fleet_schema = {.name = "t", .key = {{"x", Type::text}}, .zone = "Asia/Tokyo", .values = {{"kw"}, {"other"}}};
  context.approve = [](const TableSchema& table) -> Result<> { return fail(Errc::conflict, "not {}", table.zone); };
  CHECK(refusal("ts,x,kw\n2024-01-01 09:00,1,2\n") == "f.csv: not Asia/Tokyo");
  context.approve = nullptr;
  import("ts,x,kw\n2024-01-01 09:00,1,2\n");
  CHECK(table() == "ts x:VARCHAR kw\n2024-01-01T00:00:00Z|1|2\n");
}

TEST_CASE_FIXTURE(Importer, "a source that breaks off stores nothing") {
  for (const int pieces : {0, 1, 50000}) {
    int sent = 0;
    const ByteSource source = [&](std::span<char> into) -> Result<std::size_t> {
      const std::string line = sent == 0 ? "ts,kw\n" : fmt::format("{},1.5\n", 1700000000 + sent);
      if (sent == pieces) return fail(Errc::io, "gone");
      if (into.size() < line.size()) return std::string_view("\n").copy(into.data(), 1);
      ++sent;
      return line.copy(into.data(), line.size());
    };
    CHECK(must_fail(import_file(*store, {.table = "t", .file_name = "f"}, source, context)).message == "f: gone");
  }
  CHECK(store->tables().empty());
}

TEST_CASE("a shuffled file far larger than the memory allowed arrives whole, on one thread or two") {
  constexpr int kRows = 200'000;
  std::vector<int> order(kRows);
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), std::mt19937(1));
  std::string file = "time,meter_id,kw\n";
  for (const int i : order) file += fmt::format("{},{},{}.25\n", 1700000000 + i / 50, i % 50, i);

  for (const std::uint32_t threads : {1U, 2U}) {
    Importer importer{.context = {.memory_bytes = 0}};
    CHECK(importer.import(file, {.threads = threads}).rows_added == kRows);
    int right = 0;
    for (const Batch& batch : batches_of(*must(importer.store->pin(scan_of(*importer.store, "t"))))) {
      for (std::size_t row = 0; row < batch.rows(); ++row) {
        const std::int64_t i =
            (batch.columns[0].integers[row] / 1'000'000'000 - 1700000000) * 50 + batch.columns[1].integers[row];
        right += batch.columns[2].reals[row] == static_cast<double>(i) + 0.25 ? 1 : 0;
      }
    }
    CHECK(right == kRows);
  }
}

}  // namespace
}  // namespace gridfold::test
