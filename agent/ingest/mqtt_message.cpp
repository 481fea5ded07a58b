#include "agent/ingest/mqtt_message.hpp"

#include <algorithm>

#include "agent/ingest/json_object.hpp"
#include "agent/ingest/line_protocol.hpp"
#include "agent/ingest/names.hpp"
#include "agent/ingest/numbers.hpp"
#include "agent/ingest/stamps.hpp"
#include "agent/ingest/utf8.hpp"

namespace gridfold {
namespace {

constexpr std::size_t kMaxRepeatingSeries = 20'000;  // Each takes some 150 bytes. Beyond it they are forgotten.

std::string_view take_level(std::string_view& topic) {
  const std::string_view level = topic.substr(0, topic.find('/'));
  topic.remove_prefix(std::min(topic.size(), level.size() + 1));
  return level;
}

bool is_named_level(std::string_view level) {
  return level.size() > 2 && level.starts_with('{') && level.ends_with('}');
}

// Two topics of one device may both send a `value`, or a `min`.
std::string column_for(std::string_view field, const std::string& member) {
  if (field.empty()) return member;
  return member == "value" || member == normal_name(field) ? std::string(field) : fmt::format("{}_{}", field, member);
}

}  // namespace

std::string topic_filter(std::string_view topic) {
  std::string filter;
  for (std::string_view rest = topic; !rest.empty();) {
    const std::string_view level = take_level(rest);
    filter.append(is_named_level(level) ? "+" : level).append(rest.empty() && !topic.ends_with('/') ? "" : "/");
  }
  return filter;
}

MessageReader::MessageReader(MessageShape shape) : shape_(std::move(shape)) {
  for (std::string_view rest = shape_.topic; !rest.empty();) {
    const std::string_view level = take_level(rest);
    names_.push_back(is_named_level(level) ? normal_name(level) : "");
  }
}

Result<> MessageReader::read(std::string_view topic, std::string_view payload, std::int64_t now, const Emit& emit) {
  constexpr std::string_view kBlanks = " \t\r\n";
  payload.remove_prefix(std::min(payload.size(), payload.find_first_not_of(kBlanks)));
  payload = payload.substr(0, payload.find_last_not_of(kBlanks) + 1);
  if (payload.empty()) return {};  // It clears a retained message.
  if (payload[0] != '{' && payload.find('=') != payload.npos) return read_lines(topic, payload, emit);

  point_.clear();
  point_.table = shape_.table;
  add_ids(topic);
  const std::string_view column = field_.empty() ? "value" : field_;
  if (payload[0] == '{') {
    GRIDFOLD_TRY(read_json(payload, now));
  } else if (const std::optional<bool> truth = parse_boolean(payload)) {
    point_.add_boolean(column, *truth);
  } else if (const std::optional<double> number = parse_machine_number(payload)) {
    point_.add(column, Type::real, payload, *number);
  } else {
    return fail(Errc::bad_input, "{} is not a number, a JSON object or line protocol", shown(payload));
  }
  emit(point_);
  return {};
}

void MessageReader::add_ids(std::string_view topic) {
  topic_ = topic;
  field_ = {};
  for (const std::string& name : names_) {
    const std::string_view level = take_level(topic);
    if (name == "field") {
      field_ = level;
    } else if (!name.empty()) {
      point_.add_tag(name, level);
    }
  }
}

Result<> MessageReader::read_json(std::string_view payload, std::int64_t now) {
  GRIDFOLD_TRY(read_json_object(payload, members_));
  std::size_t ids = 0;
  const Datum* stamp = nullptr;
  for (const Datum& member : members_.data()) {
    if (member.is_null) continue;
    const std::string name = normal_name(member.name);
    const bool is_id = std::ranges::count(shape_.key, name) > 0;
    ids += is_id ? 1 : 0;
    if (stamp == nullptr && (shape_.time.empty() ? is_among(name, "ts time timestamp") : name == shape_.time)) {
      stamp = &member;
    } else if (is_id) {
      point_.add_tag(name, member.text);
    } else if (std::ranges::count(names_, name) == 0 ||  // Unless it only repeats the topic's id.
               std::ranges::count(point_.data(), member.text, &Datum::text) == 0) {
      point_.add(column_for(field_, name), member.type, member.text, member.number);
    }
  }
  if (stamp != nullptr) {
    GRIDFOLD_ASSIGN(point_.time, time_of(stamp->text, now));
  }
  if (ids < shape_.key.size()) return fail(Errc::bad_input, "the object lacks a member that key names");
  if (!point_.time && !shape_.time.empty()) return fail(Errc::bad_input, "the object lacks its time, {}", shape_.time);
  return {};
}

Result<std::int64_t> MessageReader::time_of(std::string_view stamp, std::int64_t now) {
  std::optional<CellStamp> parsed = parse_stamp(stamp, DateOrder::unknown);
  if (!parsed) parsed = parse_numeric_stamp(stamp);
  if (!parsed) return fail(Errc::bad_input, "{} is not a time like 2024-01-31T18:30:00Z or 1706725800", shown(stamp));
  if (parsed->stamp.offset) return parsed->stamp.local - *parsed->stamp.offset;
  if (!shape_.zone) return fail(Errc::bad_input, "{} states no zone; name it in the source's tz", shown(stamp));
  const Zone::Moments moments = shape_.zone->moments_of(parsed->stamp.local);
  if (moments.kind == Zone::Moments::Kind::skipped)
    return fail(Errc::bad_input, "{} does not exist in {}; check the source's tz", shown(stamp), shape_.zone->name());
  return moments.kind == Zone::Moments::Kind::unique ? moments.first : place_repeated(moments, now);
}

// A message is of the hour's second pass, once that has come, if its series' stamps have gone back or if it is fresh.
// One that follows close on another may be part of a backlog, however fresh it looks.
std::int64_t MessageReader::place_repeated(const Zone::Moments& moments, std::int64_t now) {
  constexpr std::int64_t kMinute = 60 * kNanosPerSecond;
  std::string series(topic_);
  for (const Datum& datum : point_.data()) {
    if (datum.is_tag) (series += '\0') += datum.text;
  }
  if (latest_.size() == kMaxRepeatingSeries && !latest_.contains(series)) latest_.clear();
  Latest& latest = latest_[series];
  const bool has_come = now >= moments.first + (moments.second - moments.first) / 2;
  const bool is_fresh = latest.arrival < now - kMinute && now < moments.second + 10 * kMinute;
  latest = {has_come && (moments.first <= latest.time || is_fresh) ? moments.second : moments.first, now};
  return latest.time;
}

Result<> MessageReader::read_lines(std::string_view topic, std::string_view payload, const Emit& emit) {
  Result<> outcome;
  while (!payload.empty()) {
    const Result<LineKind> line = take_datapoint(payload, shape_.stamp_unit.value_or(1), point_);
    if (line && *line != LineKind::reading) continue;
    const Result<> good = !line               ? Failure(line.error())
                          : shape_.stamp_unit ? Result<>()
                                              : check_is_in_nanoseconds(point_);
    if (!good && outcome) outcome = good;
    if (!good) continue;
    if (!shape_.table_from_measurement) point_.move_to_table(shape_.table);
    add_ids(topic);
    emit(point_);
  }
  return outcome;
}

}  // namespace gridfold
