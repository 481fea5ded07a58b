// What a member that hosts a standing job can and cannot make another node run.
#include "agent/node/standing/standing_terms.hpp"

#include "agent/node/standing/standing_job.hpp"
#include "coordinator/trust/mandate.hpp"
#include "schema/desk_generated.h"
#include "schema/wire.hpp"
#include "tests/coordinator/trust/signed_cluster.hpp"
#include "tests/support/support.hpp"

namespace gridfold::test {
namespace {

struct HostedByMember : SignedCluster {
  static constexpr std::int64_t kHour = 3600 * kNanosPerSecond;
  static constexpr std::int64_t kPeriodZero = 946'857'600 * kNanosPerSecond;

  HostedByMember() {
    wire::MandateT terms;
    terms.kind = "sql";
    terms.plan = std::make_unique<wire::SignedPlanT>();
    terms.plan->plans = {{.bytes = {1, 2, 3}}};
    terms.standing = pack(wire::StandingJobT{
        .name = "hourly", .every = "1h", .zone = "UTC", .first = 2, .end = 9, .tables = {"t"}, .hosts = {"n3"}});
    brief.mandate = sign(kOperator, {.kind = Order::Kind::mandate, .number = 5, .brief = pack(terms)});
    record.extras = must(standing::add_job(brief.mandate, trust))->put.extras;
  }

  static std::vector<std::int64_t> hours(std::int64_t first, std::int64_t end) {
    return {kPeriodZero + first * kHour, kPeriodZero + end * kHour};
  }
  static Bytes watch(const char* table, const char* every) {
    return pack(wire::WatchT{{}, {table}, every, "UTC", 0, {2, 3}});
  }

  Result<> run() {
    ++brief.job_id;
    return mandates.admit(brief).and_then([this](const auto& admitted) { return mandates.count_run(brief, admitted); });
  }

  wire::BriefT brief = [] {
    wire::BriefT own{.owner = raw(kThief), .kind = "sql", .plan = {1, 2, 3}};
    own.period = hours(2, 3);
    own.watch = watch("t", "1h");
    return own;
  }();
  WallTime now{};
  Trust trust = trust_of(kMember);
  Mandates mandates{trust, {[this] { return now; }, [](const wire::BriefT&) { return false; }, standing::check_terms}};
};

TEST_CASE_FIXTURE(HostedByMember,
                  "a named member runs a period that is over at will, and one that is not a few times") {
  for (std::uint32_t runs = 0; runs < kMaxMandatedRuns; ++runs) must(run());
  CHECK(must_fail(run()).code == Errc::limit);
  now += std::chrono::years(40);
  for (std::uint32_t runs = 0; runs <= kMaxMandatedRuns; ++runs) must(run());
  brief.kind.clear();
  brief.period.clear();
  must(run());
}

TEST_CASE_FIXTURE(HostedByMember, "a standing job lets a member run nothing else") {
  SUBCASE("another plan") { brief.plan = {6}; }
  SUBCASE("a member that is not named") { brief.owner = raw(kMember); }
  SUBCASE("all times") { brief.period.clear(); }
  SUBCASE("a part of a period") { --brief.period.back(); }
  SUBCASE("two periods") { brief.period = hours(2, 4); }
  SUBCASE("a period before the first") { brief.period = hours(1, 2); }
  SUBCASE("a period after the last") { brief.period = hours(9, 10); }
  SUBCASE("digests of another table") { brief.watch = watch("bills", "1h"); }
  SUBCASE("finer digests") { brief.watch = watch("t", "1s"); }
  SUBCASE("a survey") { std::tie(brief.kind, brief.watch) = std::pair("", Bytes()); }
  SUBCASE("a removed job") { record.extras = standing::remove_job("hourly", trust)->put.extras; }
  SUBCASE("a revoked operator's") { must(trust.take_revocation(revocation(kDeputy, kOperator))); }
  must_fail(run());
}

}  // namespace
}  // namespace gridfold::test
