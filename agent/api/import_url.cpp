#include "agent/api/import_url.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "agent/api/url.hpp"
#include "schema/text.hpp"

namespace gridfold::api {
namespace {

template <class Value>
struct Parameter {
  std::string_view name;
  Value ImportRequest::* member;
};

constexpr std::array<Parameter<std::string>, 12> kSingle{{{"table", &ImportRequest::table},
                                                          {"file", &ImportRequest::file_name},
                                                          {"tz", &ImportRequest::zone},
                                                          {"date-order", &ImportRequest::date_order},
                                                          {"decimal", &ImportRequest::decimal_mark},
                                                          {"on-conflict", &ImportRequest::on_conflict},
                                                          {"format", &ImportRequest::format},
                                                          {"encoding", &ImportRequest::encoding},
                                                          {"stamps", &ImportRequest::stamps},
                                                          {"measurement", &ImportRequest::measurement},
                                                          {"precision", &ImportRequest::precision},
                                                          {"period", &ImportRequest::period}}};
constexpr std::array<Parameter<std::vector<std::string>>, 6> kRepeated{{{"key", &ImportRequest::key},
                                                                        {"tag", &ImportRequest::tags},
                                                                        {"rename", &ImportRequest::renames},
                                                                        {"skip", &ImportRequest::skipped},
                                                                        {"type", &ImportRequest::types},
                                                                        {"missing", &ImportRequest::missing}}};
constexpr std::array<Parameter<bool>, 3> kFlags{
    {{"reference", &ImportRequest::reference}, {"text", &ImportRequest::text}, {"dry-run", &ImportRequest::dry_run}}};
constexpr std::array<Parameter<std::uint32_t>, 2> kCounts{
    {{"threads", &ImportRequest::threads}, {"interval", &ImportRequest::interval_minutes}}};

bool parse_whole(std::string_view text, std::uint32_t& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size();
}

Failure unknown_parameter(std::string_view name) {
  std::vector<std::string> known;
  for (const auto& parameter : kFlags) known.emplace_back(parameter.name);
  for (const auto& parameter : kCounts) known.emplace_back(parameter.name);
  for (const auto& parameter : kSingle) known.emplace_back(parameter.name);
  for (const auto& parameter : kRepeated) known.emplace_back(parameter.name);
  return fail(Errc::usage, "an import has no parameter {}; {}", name, suggest(name, known, "parameters"));
}

Result<> set_parameter(ImportRequest& request, std::string_view name, std::string value) {
  const auto named = [name](const auto& parameter) { return parameter.name == name; };
  if (const auto* single = std::ranges::find_if(kSingle, named); single != kSingle.end()) {
    request.*single->member = std::move(value);
  } else if (const auto* repeated = std::ranges::find_if(kRepeated, named); repeated != kRepeated.end()) {
    (request.*repeated->member).push_back(std::move(value));
  } else if (const auto* flag = std::ranges::find_if(kFlags, named); flag != kFlags.end()) {
    if (value != "true" && value != "false") return fail(Errc::usage, "{} must be true or false", name);
    request.*flag->member = value == "true";
  } else if (const auto* count = std::ranges::find_if(kCounts, named); count != kCounts.end()) {
    if (!parse_whole(value, request.*count->member)) return fail(Errc::usage, "{} must be a whole number", name);
  } else {
    return unknown_parameter(name);
  }
  return {};
}

}  // namespace

std::string to_query(const ImportRequest& request) {
  std::string query;
  const auto add = [&query](std::string_view name, std::string_view value) {
    query += fmt::format("{}{}={}", query.empty() ? "" : "&", name, percent_encoded(value));
  };
  for (const auto& [name, member] : kFlags) add(name, request.*member ? "true" : "false");
  for (const auto& [name, member] : kCounts) add(name, std::to_string(request.*member));
  for (const auto& [name, member] : kSingle) add(name, request.*member);
  for (const auto& [name, member] : kRepeated) {
    for (const std::string& value : request.*member) add(name, value);
  }
  return query;
}

Result<ImportRequest> parse_import_query(std::string_view query) {
  ImportRequest request{.file_name = "upload"};
  GRIDFOLD_ASSIGN(std::vector<UrlParameter> parameters, parse_query(query));
  for (auto& [name, value] : parameters) GRIDFOLD_TRY(set_parameter(request, name, std::move(value)));
  if (request.table.empty()) return fail(Errc::usage, "an import needs the name of a table");
  return request;
}

}  // namespace gridfold::api
