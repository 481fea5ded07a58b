// Reads an MQTT message: a JSON object, lines of line protocol or a bare number, with ids from the levels of its topic.
#pragma once

#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agent/columns/calendar.hpp"
#include "agent/ingest/datapoint.hpp"

namespace gridfold {

struct MessageShape {
  // Such as "site/{meter}/+/{field}". A name in braces is a key column, but {field} names the values' columns.
  std::string topic;
  std::string table;
  bool table_from_measurement = false;
  std::vector<std::string> key;            // Normal names of JSON members.
  std::string time;                        // Likewise; empty for ts, time or timestamp.
  std::optional<std::int64_t> stamp_unit;  // Of line protocol, where it is stated.
  std::optional<Zone> zone;                // Of JSON's stamps that state none.
};

// What to subscribe to: the topic with + for each name.
[[nodiscard]] std::string topic_filter(std::string_view topic);

class MessageReader {
 public:
  using Emit = std::function<void(const Datapoint&)>;

  explicit MessageReader(MessageShape shape);

  // `topic` matches the filter. `now` helps to place a stamp in the hour that repeats. Gives the first fault, after
  // emitting every line that had none.
  [[nodiscard]] Result<> read(std::string_view topic, std::string_view payload, std::int64_t now, const Emit& emit);

 private:
  // A series' latest message in the hour that repeats.
  struct Latest {
    std::int64_t time = std::numeric_limits<std::int64_t>::min();
    std::int64_t arrival = std::numeric_limits<std::int64_t>::min();
  };

  void add_ids(std::string_view topic);
  [[nodiscard]] Result<> read_json(std::string_view payload, std::int64_t now);
  [[nodiscard]] Result<std::int64_t> time_of(std::string_view stamp, std::int64_t now);
  [[nodiscard]] std::int64_t place_repeated(const Zone::Moments& moments, std::int64_t now);
  [[nodiscard]] Result<> read_lines(std::string_view topic, std::string_view payload, const Emit& emit);

  const MessageShape shape_;
  std::vector<std::string> names_;  // Of each level; empty for one that gives nothing.
  Datapoint members_;
  Datapoint point_;
  std::string_view topic_;
  std::string_view field_;  // Empty where the topic has none.
  std::map<std::string, Latest> latest_;
};

}  // namespace gridfold
