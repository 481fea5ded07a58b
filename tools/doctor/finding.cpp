#include "tools/doctor/finding.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <tuple>

#include "agent/api/printable.hpp"
#include "schema/result.hpp"

namespace gridfold::doctor {
namespace {

constexpr std::ptrdiff_t kMaxLinesACheck = 20;  // One cause can afflict a thousand nodes, and must not hide the others.

auto group_of(const Finding& finding) { return std::tuple(finding.severity, finding.check); }

void put_in_order(Findings& findings) { std::ranges::stable_sort(findings, {}, group_of); }

std::string_view name_of(Severity severity) { return severity == Severity::problem ? "problem" : "advice"; }

void append_line(std::string& out, const Finding& finding) {
  api::append_printable(out, fmt::format("{:<8} {:<11} {}{}{}", name_of(finding.severity), finding.check, finding.node,
                                         finding.node.empty() ? "" : ": ", finding.message));
  out += '\n';
}

}  // namespace

std::string as_text(Findings findings) {
  put_in_order(findings);
  std::string text;
  for (auto first = findings.begin(); first != findings.end();) {
    const auto last = std::ranges::upper_bound(findings, group_of(*first), {}, group_of);
    const auto cut = first + std::min(last - first, kMaxLinesACheck);
    std::for_each(first, cut, [&](const Finding& finding) { append_line(text, finding); });
    if (cut != last) {
      append_line(text, {cut->severity, cut->check, "", fmt::format("and {} more: see --format json", last - cut)});
    }
    first = last;
  }
  return text;
}

std::string as_json(Findings findings) {
  using Json = nlohmann::ordered_json;
  put_in_order(findings);
  Json list = Json::array();
  for (const Finding& finding : findings) {
    list.push_back({{"severity", name_of(finding.severity)},
                    {"check", finding.check},
                    {"node", finding.node.empty() ? Json() : Json(finding.node)},
                    {"message", finding.message}});
  }
  return Json{{"findings", std::move(list)}}.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace gridfold::doctor
