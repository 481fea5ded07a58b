#include "coordinator/trust/mandate.hpp"

#include <algorithm>

#include "schema/desk_generated.h"
#include "schema/wire.hpp"

namespace gridfold {
namespace {

constexpr std::size_t kMaxCancellations = 1024;  // Only operators add to them; the oldest makes room.
constexpr std::size_t kMaxCountedPlans = 4096;   // Reached by a clock that is far behind. The last to expire goes.

bool has_plan(const wire::SignedPlanT& job, const Bytes& plan) {
  return std::ranges::count(job.plans, plan, &wire::PlanBytesT::bytes) > 0 ||
         std::ranges::any_of(job.inputs, [&](const auto& input) { return has_plan(*input, plan); });
}

// A list of what is kept, so that a field added later gives a member no new power.
wire::BriefT covered_part(const wire::BriefT& brief, bool is_standing) {
  wire::BriefT covered;
  const auto keep = [&](auto... fields) { ((covered.*fields = brief.*fields), ...); };
  using Brief = wire::BriefT;
  keep(&Brief::owner, &Brief::kind, &Brief::plan, &Brief::table_schema, &Brief::threads, &Brief::timeout_ms,
       &Brief::max_network, &Brief::census_of, &Brief::watched_series, &Brief::lists_series, &Brief::stand_in,
       &Brief::deleted_since, &Brief::no_cache, &Brief::job_id, &Brief::queue, &Brief::priority, &Brief::mandate,
       &Brief::warrant, &Brief::claims, &Brief::all_results);
  if (is_standing) keep(&Brief::period, &Brief::watch);
  return covered;
}

}  // namespace

Result<WallTime> Mandates::check_detached(const wire::BriefT& brief, const Order& order,
                                          const wire::MandateT& mandate) const {
  if (mandate.owner != brief.owner || order.number != brief.job_id) {
    return fail(Errc::bad_input, "the mandate is for another job");
  }
  const WallTime expires{std::chrono::seconds(mandate.expires)};
  if (means_.now() <= expires) return expires;
  return fail(Errc::limit, "the job's mandate has expired; check the clocks with gridfold doctor, and ask again");
}

Result<Mandates::Admitted> Mandates::admit(wire::BriefT& brief) const {
  GRIDFOLD_ASSIGN(const Order order, trust_.authorised(brief.mandate, Order::Kind::mandate));
  GRIDFOLD_ASSIGN(const auto mandate, unpack<wire::MandateT>(order.brief, "a mandate"));
  if (std::ranges::count(cancelled_, brief.job_id) > 0) return fail(Errc::cancelled, "the job was cancelled");
  const bool is_standing = !mandate.standing.empty();
  brief = covered_part(brief, is_standing);
  GRIDFOLD_ASSIGN(const WallTime expires,
                  is_standing ? means_.check_standing(brief, trust_) : check_detached(brief, order, mandate));

  const bool is_signed =
      brief.kind == mandate.kind && has_plan(*mandate.plan, brief.plan) && brief.period.empty() != is_standing;
  const bool is_search = std::ranges::count(mandate.tables, brief.table_schema, &wire::SignedTableT::schema) > 0 &&
                         means_.reads_no_values(brief);
  const bool is_census = brief.kind.empty() && !(brief.census_of.empty() && brief.watch.empty());
  const bool counts_other_table =
      !brief.census_of.empty() && std::ranges::count(mandate.tables, brief.census_of, &wire::SignedTableT::name) == 0;
  if (counts_other_table || !(is_signed || is_search || is_census)) {
    return fail(Errc::bad_input, "no operator has signed this plan");
  }
  return Admitted{order.issuer, static_cast<std::uint32_t>(order.number), is_signed, expires};
}

Result<> Mandates::count_run(const wire::BriefT& brief, const Admitted& admitted) {
  if (!admitted.reads_values) return {};
  runs_.erase(runs_.begin(), runs_.lower_bound({means_.now(), 0, 0, {}}));
  const std::uint32_t stand_in = trust_.record().find(NodeId{brief.stand_in}) != nullptr ? brief.stand_in : 0;
  std::uint32_t& runs = runs_[{admitted.expires, admitted.job, stand_in, digest_of(brief.plan)}];
  if (runs == kMaxMandatedRuns) return fail(Errc::limit, "the job has run here {} times already; ask again", runs);
  ++runs;
  if (runs_.size() > kMaxCountedPlans) runs_.erase(std::prev(runs_.end()));
  return {};
}

Result<> Mandates::take_cancellation(std::uint32_t job, ByteView signed_order) {
  GRIDFOLD_ASSIGN(const Order order, trust_.authorised(signed_order, Order::Kind::cancel));
  if (order.number != job) return fail(Errc::bad_input, "the signature is for another job");
  if (std::ranges::count(cancelled_, job) > 0) return {};
  if (cancelled_.size() == kMaxCancellations) cancelled_.pop_front();
  cancelled_.push_back(job);
  return {};
}

}  // namespace gridfold
