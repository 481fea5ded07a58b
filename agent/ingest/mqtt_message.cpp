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

std::string_view take_level(std::string_view& topic) {
  const std::string_view level = topic.substr(0, topic.find('/'));
  topic.remove_prefix(std::min(topic.size(), level.size() + 1));
  return level;
}

bool is_named_level(std::string_view level) {
  return level.size() > 2 && level.starts_with('{') && level.ends_with('}');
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
  if (payload[0] == '{') {
    GRIDFOLD_TRY(read_json(payload, now));
  } else if (const std::optional<bool> truth = parse_boolean(payload)) {
    point_.add_boolean(field_, *truth);
  } else if (const auto number = parse_number(payload, DecimalMark::point);
             number && payload.find(',') == payload.npos) {
    point_.add(field_, Type::real, payload, *number);
  } else {
    return fail(Errc::bad_input, "{} is not a number, a JSON object or line protocol", shown(payload));
  }
  emit(point_);
  return {};
}

void MessageReader::add_ids(std::string_view topic) {
  field_ = "value";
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
  members_.clear();
  GRIDFOLD_TRY(add_json_members(payload, members_));
  std::size_t ids = 0;
  for (const Datum& member : members_.data()) {
    const std::string name = normal_name(member.name);
    const bool is_id = std::ranges::count(shape_.key, name) > 0;
    ids += is_id ? 1 : 0;
    if (!point_.time && (shape_.time.empty() ? is_among(name, "ts time timestamp") : name == shape_.time)) {
      GRIDFOLD_ASSIGN(point_.time, time_of(member.text, now));
    } else if (is_id) {
      point_.add_tag(name, member.text);
    } else if (std::ranges::count(names_, name) == 0 ||
               std::ranges::count(point_.data(), member.text, &Datum::text) == 0) {
      point_.add(name, member.type, member.text, member.number);  // Unless it only repeats the topic's id.
    }
  }
  if (ids < shape_.key.size()) return fail(Errc::bad_input, "the object lacks a member that key names");
  if (!point_.time && !shape_.time.empty()) return fail(Errc::bad_input, "the object lacks its time, {}", shape_.time);
  return {};
}

Result<std::int64_t> MessageReader::time_of(std::string_view stamp, std::int64_t now) const {
  std::optional<CellStamp> parsed = parse_stamp(stamp, DateOrder::unknown);
  if (!parsed) parsed = parse_numeric_stamp(stamp);
  if (!parsed) return fail(Errc::bad_input, "{} is not a time like 2024-01-31T18:30:00Z or 1706725800", shown(stamp));
  if (parsed->stamp.offset) return parsed->stamp.local - *parsed->stamp.offset;
  if (!shape_.zone) return fail(Errc::bad_input, "{} states no zone; name it in the source's tz", shown(stamp));
  const Zone::Moments moments = shape_.zone->moments_of(parsed->stamp.local);
  if (moments.kind == Zone::Moments::Kind::skipped)
    return fail(Errc::bad_input, "{} does not exist in {}; check the source's tz", shown(stamp), shape_.zone->name());
  return now < moments.first + (moments.second - moments.first) / 2 ? moments.first : moments.second;
}

Result<> MessageReader::read_lines(std::string_view topic, std::string_view payload, const Emit& emit) {
  Result<> outcome;
  while (!payload.empty()) {
    const Result<LineKind> line = take_datapoint(payload, shape_.stamp_unit, point_);
    if (!line && outcome) outcome = Failure(line.error());
    if (line != LineKind::reading) continue;
    if (!shape_.table_from_measurement) point_.table = shape_.table;
    add_ids(topic);
    emit(point_);
  }
  return outcome;
}

}  // namespace gridfold
