#include "agent/node/self_report.hpp"

#include <algorithm>
#include <functional>
#include <tuple>
#include <vector>

#include "agent/node/addresses.hpp"
#include "coordinator/trust/order.hpp"
#include "schema/limits.hpp"

namespace gridfold {
namespace {

using TableRows = std::map<std::string, std::uint64_t>;

constexpr std::size_t kMaxRecordedTables = 8;  // Of one node, the largest, so that the record stays small.

TableRows largest_tables(std::span<const Holding> holdings) {
  std::vector<Holding> sorted(holdings.begin(), holdings.end());
  std::ranges::sort(sorted, std::greater{}, [](const Holding& held) { return std::tie(held.rows, held.table); });
  TableRows rows;
  for (const Holding& held : sorted) {
    if (rows.size() < kMaxRecordedTables) rows[held.table] = held.rows;
  }
  return rows;
}

bool are_about_equal(const TableRows& some, const TableRows& others) {
  return std::ranges::equal(some, others, [](const auto& one, const auto& other) {
    return one.first == other.first && std::max(one.second, other.second) / 2 <= std::min(one.second, other.second);
  });
}

}  // namespace

Member describe_self(Member recorded, const Config& config, std::span<const Holding> holdings) {
  if (recorded.address.empty()) {
    recorded.address = advertised_address(config);
  } else if (!config.dial_out_only) {
    recorded.address = advertised_address(config, recorded.address);
  }
  recorded.site = config.site.substr(0, kMaxNameBytes);
  recorded.dial_out_only = config.dial_out_only;
  recorded.metered = config.monthly_mb != 0;
  if (TableRows rows = largest_tables(holdings); !are_about_equal(rows, recorded.rows)) recorded.rows = std::move(rows);
  return recorded;
}

Result<Member> with_report(Member member, const Member& about) {
  if (const auto problem = advertise_problem(about.address)) return fail(Errc::bad_input, "advertise {}", *problem);
  const auto is_long = [](const auto& table) { return table.first.size() > kMaxNameBytes; };
  if (about.site.size() > kMaxNameBytes || about.rows.size() > kMaxRecordedTables ||
      std::ranges::any_of(about.rows, is_long)) {
    return fail(Errc::limit, "a node's description is too long");
  }
  member.address = about.address;
  member.site = about.site;
  member.dial_out_only = about.dial_out_only;
  member.metered = about.metered;
  member.rows = about.rows;
  if (about.extras.contains(kAttestation)) member.extras[kAttestation] = about.extras.at(kAttestation);
  if (!is_attested(member)) return fail(Errc::bad_input, "a node's description lacks its signature");
  return member;
}

}  // namespace gridfold
