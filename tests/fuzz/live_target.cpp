// What MQTT brokers and PMUs send, as far as the rows that the store would get.
#include <cstdlib>
#include <tuple>

#include "agent/ingest/mqtt_message.hpp"
#include "agent/ingest/phasor_stream.hpp"
#include "agent/ingest/point_batch.hpp"
#include "tests/agent/ingest/phasor_frames.hpp"
#include "tests/fuzz/target.hpp"

namespace gridfold::fuzz {
namespace {

PointBatch checked_batch(SeriesLimit& limit) {
  const auto check = [](const TableSchema& schema, const Rows& rows) {
    if (!decode_schema(encode_schema(schema)) || rows.columns.size() != Rows::kFirstValue + schema.values.size())
      std::abort();
    for (const Column& column : rows.columns) {
      if (column.size() != rows.size()) std::abort();
    }
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (ids_of(rows.series(row)).size() != stored_key(schema).size()) std::abort();
    }
  };
  return {{}, limit, [](const std::string&) { return std::optional<TableSchema>(); }, check};
}

std::vector<Bytes> message_seeds() {
  return {joined({bytes_of("1.5"), bytes_of(R"({"ts": 1704067200, "a": {"b": [1, "x"]}})"),
                  bytes_of("t,p=1 v=1 5\nt,q=a v=2,s=\"x\"")})};
}

Result<> read_messages(ByteView input) {
  SeriesLimit limit;
  PointBatch batch = checked_batch(limit);
  MessageReader reader({.topic = "{meter}/{field}", .table = "t", .table_from_measurement = true, .zone = Zone()});
  Result<> outcome;
  for (const Bytes& payload : parts_of(input)) {
    const Result<> read = reader.read("m1/kw", std::string(payload.begin(), payload.end()), 0,
                                      [&](const Datapoint& point) { std::ignore = batch.add(point, 0); });
    if (!read) outcome = read;
  }
  batch.send();
  return outcome;
}

// The parts are a configuration's body, a data frame's, and raw bytes. Mutation would never get past a checksum.
std::vector<Bytes> phasor_seeds() {
  const std::string config = test::config_frame(1);
  const std::string data = test::words({0, 6, -8, -20, 150, -3, 5});
  return {joined(
      {bytes_of(config.substr(14, config.size() - 16)), bytes_of(data), bytes_of(test::phasor_frame(0, 2, data))})};
}

Result<> read_phasors(ByteView input) {
  SeriesLimit limit;
  PointBatch batch = checked_batch(limit);
  Result<> outcome;
  PhasorStream stream(7, "t",
                      {[&](const Datapoint& point) { std::ignore = batch.add(point, 0); },
                       [&](std::string_view why) { outcome = fail(Errc::bad_input, "{}", why); }});
  const std::vector<Bytes> parts = parts_of(input);
  for (std::size_t part = 0; part < parts.size(); ++part) {
    const std::string bytes(parts[part].begin(), parts[part].end());
    stream.feed(part < 2 ? test::phasor_frame(part == 0 ? 3 : 0, 1, bytes) : bytes);
  }
  batch.send();
  return outcome;
}

const Target kMqttTarget("mqtt", message_seeds, read_messages);
const Target kPhasorsTarget("phasors", phasor_seeds, read_phasors);

}  // namespace
}  // namespace gridfold::fuzz
