// Live readings on their way to rows: batches, MQTT payloads and Modbus blocks.
#include "agent/ingest/line_protocol.hpp"
#include "agent/ingest/mqtt_message.hpp"
#include "agent/ingest/point_batch.hpp"
#include "agent/ingest/registers.hpp"
#include "agent/store/collector.hpp"
#include "tests/agent/ingest/importer.hpp"

namespace gridfold::test {
namespace {

struct LiveTable : Importer {
  SeriesLimit limit{3};
  PointBatch batch{{},
                   limit,
                   [this](const std::string& name) -> Result<std::optional<TableSchema>> {
                     const std::optional<StoredTable> stored = store->table(name);
                     return stored ? std::optional(stored->schema) : std::nullopt;
                   },
                   [this](const TableSchema& schema, const Rows& rows) {
                     CHECK(size_in_memory(rows) <= kMaxDeliveryBytes);
                     Writer writer(*store);
                     must(writer.add(rows));
                     must(writer.commit(schema, {}));
                   }};

  // Gives the rejects.
  std::string write(std::string_view lines) {
    std::string rejects;
    for (Datapoint point; !lines.empty();) {
      must(take_datapoint(lines, kNanosPerDay, point));
      if (const Result<> added = batch.add(point, point.time.value()); !added) rejects += added.error().message + "\n";
    }
    batch.send();
    return rejects;
  }

  std::string receive(const MessageShape& shape, std::string_view topic, std::string_view payload,
                      std::int64_t now = 0) {
    const Result<> read = MessageReader(shape).read(
        topic, payload, now, [&](const Datapoint& point) { must(batch.add(point, point.time.value_or(now))); });
    batch.send();
    return read ? "" : read.error().message;
  }
};

TEST_CASE_FIXTURE(LiveTable, "the first batch's tags are the key, and columns come as they are sent") {
  CHECK(write("T,site=a kw=1 0\nt,Bay=7,site=a kw=2,on=t 0").empty());
  CHECK(write("t,bay=7 kw=\"3\",note=\"x\" 1\nt,bay=7 note=4.50 2").empty());
  CHECK(table() ==
        "ts bay:VARCHAR site:VARCHAR kw on:BOOLEAN note:VARCHAR\n"
        "1970-01-01T00:00:00Z|7|a|2|1|NULL\n1970-01-01T00:00:00Z||a|1|NULL|NULL\n"
        "1970-01-02T00:00:00Z|7||3|NULL|x\n1970-01-03T00:00:00Z|7||NULL|NULL|4.50\n");
}

TEST_CASE_FIXTURE(LiveTable,
                  "a reading that does not fit is left out with its reason, and a value that does not costs no other") {
  import("ts,meter,kw\n1970-01-01,7,1\n");
  CHECK_CONTAINS(write("t,meter=7,phase=a kw=9 1"), "the tag phase is not in the key of table t (meter)");
  CHECK_CONTAINS(write("t,meter=" + std::string(256, 'x') + " kw=9 1"), "meter needs one id of up to 255 bytes");
  CHECK_CONTAINS(write("t,meter=7 kw=true 1"), "'true' does not fit column kw");
  CHECK_CONTAINS(write("t,meter=7 kw=\"1,234\" 1"), "'1,234' does not fit column kw");
  CHECK_CONTAINS(write("t,meter=7 volts=\"ERR\" 1"), "'ERR' is no value to make column volts of");
  CHECK_CONTAINS(write("t,meter=7 ts=1,kw=2,kw=3 2"), "'ts' cannot name a column");
  CHECK(table() == "ts meter:BIGINT kw\n1970-01-01T00:00:00Z|7|1\n1970-01-03T00:00:00Z|7|2\n");
}

TEST_CASE_FIXTURE(LiveTable, "beyond the limit on series, the known ones go on") {
  CHECK_CONTAINS(write("t,node=a v=1 0\nt,node=b v=1 0\nt,node=c v=1 0\nt,node=d v=1 0\nt,node=a v=1 1"),
                 "more than 3 series");
  CHECK(store->table("t")->rows == 4);
  CHECK(table().starts_with("ts node_tag:VARCHAR v\n"));
}

TEST_CASE_FIXTURE(LiveTable, "the topic's field names the columns of an object too") {
  const MessageShape shape{.topic = "{meter}/{field}", .table = "t"};
  CHECK(receive(shape, "a/kw", R"({"ts": 1704067200, "value": 5, "max": null})").empty());
  CHECK(receive(shape, "a/volts", R"({"ts": 1704067200, "value": 230, "max": 240})").empty());
  CHECK(table() == "ts meter:VARCHAR kw volts volts_max\n2024-01-01T00:00:00Z|a|5|230|240\n");
}

TEST_CASE("a backlog of messages passes through the hour that repeats in its order") {
  for (const char* now : {"2024-10-27T01:59:30", "2024-10-28T00:00:00"}) {
    MessageReader reader({.topic = "{meter}", .table = "t", .zone = must(Zone::named("Europe/Berlin"))});
    std::string placed;
    for (const char* clock : {"02:30", "02:59", "02:00", "02:30"}) {
      must(reader.read("a", fmt::format(R"({{"ts": "2024-10-27T{}", "v": 1}})", clock), parse_iso_stamp(now)->local,
                       [&](const Datapoint& point) { placed += timestamp_text(point.time.value()).substr(11, 6); }));
    }
    CHECK(placed == "00:30:00:59:01:00:01:30:");
  }
}

TEST_CASE_FIXTURE(LiveTable, "no batch outgrows a delivery, however columns and text arrive") {
  std::string lines;
  for (int row = 0; row < 3000; ++row) lines += fmt::format("t v=1 {}\n", row);
  lines += "t v=1";
  for (int column = 0; column < 60; ++column) lines += fmt::format(",c{}=1", column);
  lines += " -1\n";
  for (int row = 0; row < 6; ++row) lines += fmt::format("t s=\"{}{}\" {}\n", row, std::string(250'000, 'x'), row);
  CHECK(write(lines).empty());
  CHECK(store->table("t")->rows == 3001);
}

TEST_CASE_FIXTURE(LiveTable,
                  "a message's ids come from its topic and its members, and a local stamp from the nearer hour") {
  MessageShape shape{.topic = "tele/{site}/+/#", .table = "t", .key = {"meter"}};
  CHECK(topic_filter(shape.topic) == "tele/+/+/#");
  const char* const json = R"({"Time": "2024-10-27T02:30:00", "site": "a", "Meter": 17, "ENERGY": {"Power": 5}})";
  CHECK_CONTAINS(receive(shape, "tele/a/x/y", json), "states no zone; name it in the source's tz");
  shape.zone = must(Zone::named("Europe/Berlin"));
  CHECK_CONTAINS(receive(shape, "tele/a/x/y", R"({"kw": 1})"), "lacks a member that key names");
  CHECK_CONTAINS(receive(shape, "tele/a/x/y", "1,234"), "is not a number");
  for (const char* now : {"2024-10-27T00:30:05", "2024-10-27T01:30:05"})
    CHECK(receive(shape, "tele/a/x/y", json, parse_iso_stamp(now)->local).empty());
  CHECK(table() ==
        "ts meter:BIGINT site:VARCHAR energy_power\n2024-10-27T00:30:00Z|17|a|5\n2024-10-27T01:30:00Z|17|a|5\n");
}

TEST_CASE("a Modbus request spans no gap, no two areas and no more than 125 words") {
  std::vector<MappedRegister> map{{.address = 300}, {.area = RegisterArea::input, .address = 301}};
  for (std::uint16_t address = 0; address < 130; address += 2) map.push_back({.address = address, .type = {"f32", 2}});
  std::string requests;
  for (const RegisterBlock& block : blocks_of(map)) requests += fmt::format("{}+{} ", block.address, block.count);
  CHECK(requests == "0+124 124+6 300+1 301+1 ");
}

}  // namespace
}  // namespace gridfold::test
