#include "agent/api/call_members.hpp"

#include <algorithm>
#include <limits>

#include "agent/api/base64.hpp"
#include "agent/api/messages.hpp"
#include "agent/api/url.hpp"
#include "schema/text.hpp"

namespace gridfold::api {
namespace {

constexpr int kMaxDepth = 8;         // No message nests deeper, and copying a value recurses; a deeper one is refused.
constexpr int kMaxCallMembers = 64;  // Ordered objects find members by scanning; a call with more is refused.

// Each gives what the value should have been, or null where it was.
template <class Value>
const char* take(bool fits, const Json& json, Value& value, const char* wanted) {
  if (fits) json.get_to(value);
  return fits ? nullptr : wanted;
}

const char* convert(const Json& json, bool& value) { return take(json.is_boolean(), json, value, "true or false"); }

const char* convert(const Json& json, std::string& value) { return take(json.is_string(), json, value, "a string"); }

const char* convert(const Json& json, std::vector<std::string>& value) {
  const bool fits = json.is_array() && std::all_of(json.begin(), json.end(), std::mem_fn(&Json::is_string));
  return take(fits, json, value, "an array of strings");
}

const char* convert(const Json& json, CallMember::Options& options) {
  const char* wanted = "an object of strings, numbers, true, false, or arrays of strings";
  if (!json.is_object()) return wanted;
  for (const auto& [name, value] : json.get_ref<const Json::object_t&>()) {
    if (value.is_string() || value.is_number() || value.is_boolean()) {
      options[name] = {value.is_string() ? value.get<std::string>() : value.dump()};
    } else if (convert(value, options[name]) != nullptr) {
      return wanted;
    }
  }
  return nullptr;
}

const char* convert(const Json& json, CallMember::Files& files) {
  const char* wanted = "an object that gives each file's contents in base64";
  if (!json.is_object()) return wanted;
  for (const auto& [name, text] : json.get_ref<const Json::object_t&>()) {
    std::optional<std::string> contents = text.is_string() ? from_base64(text.get<std::string>()) : std::nullopt;
    if (!contents) return wanted;
    files[name] = std::move(*contents);
  }
  return nullptr;
}

const char* convert(const Json& json, std::uint32_t& value) {
  const bool fits = json.is_number_unsigned() && json.get<std::uint64_t>() <= std::numeric_limits<std::uint32_t>::max();
  return take(fits, json, value, "a whole number, 0 or more");
}

const char* convert(const Json& json, std::optional<std::uint64_t>& value) {
  if (json.is_null()) return nullptr;
  return take(json.is_number_unsigned(), json, value.emplace(), "a whole number, 0 or more");
}

const char* convert(const Json& json, Duration& value) {
  const double seconds = json.is_number() ? json.get<double>() : 0;
  if (seconds <= 0 || seconds > to_seconds(kMaxRequestedSpan)) return "a number of seconds, above 0 and up to a year";
  value = from_seconds(seconds);
  return nullptr;
}

// Each gives null for what is left out.
template <class Value>
Json spelled(const Value& value) {
  return value;
}
Json spelled(const std::optional<std::uint64_t>& value) { return value ? Json(*value) : Json(); }
Json spelled(const Duration& span) { return span > Duration() ? Json(to_seconds(span)) : Json(); }
Json spelled(const CallMember::Options& options) { return options.empty() ? Json() : Json(options); }

Json spelled(const CallMember::Files& files) {
  Json object;
  for (const auto& [name, contents] : files) object[name] = to_base64(contents);
  return object;
}

}  // namespace

// Stops at the limits while parsing, before they cost time or stack.
Result<Json> object_in_body(std::string_view text) try {
  int members = 0;
  bool within_limits = true;
  Json json = Json::parse(text, [&](int depth, Json::parse_event_t event, Json&) {
    members += event == Json::parse_event_t::key ? 1 : 0;
    within_limits = within_limits && depth <= kMaxDepth && members <= kMaxCallMembers;
    return within_limits;
  });
  if (!within_limits || !json.is_object()) return fail(Errc::usage, "the body must be one flat JSON object");
  return json;
} catch (const Json::exception& error) {
  return bad_json(Errc::usage, error);
}

Result<Json> object_in_url(std::string_view query, const CallMembers& members) try {
  GRIDFOLD_ASSIGN(const std::vector<UrlParameter> parameters, parse_query(query));
  if (parameters.size() > kMaxCallMembers) return fail(Errc::usage, "the URL has over {} parameters", kMaxCallMembers);
  Json object = Json::object();
  for (const auto& [name, value] : parameters) {
    if (object.contains(name)) return fail(Errc::usage, "the parameter {} is given more than once", name);
    const auto member = std::ranges::find(members, name, &CallMember::name);
    const bool is_text = member == members.end() || std::holds_alternative<std::string*>(member->target);
    const Json literal = is_text ? Json() : Json::parse(value, nullptr, false);
    object[name] = literal.is_boolean() || literal.is_number() ? literal : Json(value);
  }
  std::ignore = object.dump();  // Only this checks the text.
  return object;
} catch (const Json::type_error&) {
  return fail(Errc::usage, "the URL's parameters are not UTF-8");
}

Result<> read_members(const Json& object, const CallMembers& members) {
  for (auto given = object.begin(); given != object.end(); ++given) {
    const auto member = std::ranges::find(members, given.key(), &CallMember::name);
    if (member == members.end()) {
      std::vector<std::string> known(members.size());
      std::ranges::transform(members, known.begin(), &CallMember::name);
      return fail(Errc::usage, "unknown member \"{}\"; {}", given.key(), suggest(given.key(), known, "members"));
    }
    const char* wanted = std::visit([&given](auto* target) { return convert(*given, *target); }, member->target);
    if (wanted != nullptr) return fail(Errc::usage, "\"{}\" must be {}", member->name, wanted);
  }
  return {};
}

Json object_of(const CallMembers& members) {
  Json object = Json::object();
  for (const CallMember& member : members) {
    Json value = std::visit([](const auto* target) { return spelled(*target); }, member.target);
    if (!value.is_null()) object[std::string(member.name)] = std::move(value);
  }
  return object;
}

}  // namespace gridfold::api
