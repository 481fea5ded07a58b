// Reads an MQTT message: a JSON object, lines of line protocol or a bare number, with ids from the levels of its topic.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agent/columns/calendar.hpp"
#include "agent/ingest/datapoint.hpp"

namespace gridfold {

struct MessageShape {
  // Such as "site/{meter}/+/{field}". A name in braces is a key column, but {field} names a bare number's column.
  std::string topic;
  std::string table;
  bool table_from_measurement = false;
  std::vector<std::string> key;  // Normal names of JSON members.
  std::string time;              // Likewise; empty for ts, time or timestamp.
  std::int64_t stamp_unit = 1;   // Of line protocol.
  std::optional<Zone> zone;      // Of JSON's stamps that state none.
};

// What to subscribe to: the topic with + for each name.
[[nodiscard]] std::string topic_filter(std::string_view topic);

class MessageReader {
 public:
  using Emit = std::function<void(const Datapoint&)>;

  explicit MessageReader(MessageShape shape);

  // `topic` matches the filter. `now` places a stamp in the hour that repeats. Gives the first fault, after emitting
  // every line that had none.
  [[nodiscard]] Result<> read(std::string_view topic, std::string_view payload, std::int64_t now, const Emit& emit);

 private:
  void add_ids(std::string_view topic);
  [[nodiscard]] Result<> read_json(std::string_view payload, std::int64_t now);
  [[nodiscard]] Result<std::int64_t> time_of(std::string_view stamp, std::int64_t now) const;
  [[nodiscard]] Result<> read_lines(std::string_view topic, std::string_view payload, const Emit& emit);

  const MessageShape shape_;
  std::vector<std::string> names_;  // Of each level; empty for one that gives nothing.
  Datapoint members_;
  Datapoint point_;
  std::string_view field_;
};

}  // namespace gridfold
