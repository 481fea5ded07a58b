// What a member that owns a detached job can and cannot make another node run.
#include "coordinator/trust/job_gate.hpp"
#include "schema/desk_generated.h"
#include "schema/wire.hpp"
#include "tests/coordinator/trust/signed_cluster.hpp"
#include "tests/support/support.hpp"

namespace gridfold::test {
namespace {

struct Mandated : SignedCluster {
  static constexpr std::uint32_t kJob = 9;

  static Bytes mandate(NodeId issuer, NodeId owner, std::uint32_t job = kJob) {
    wire::MandateT terms;
    terms.owner = raw(owner);
    terms.kind = "sql";
    terms.plan = std::make_unique<wire::SignedPlanT>();
    terms.plan->plans = {{.bytes = {1, 2, 3}}};
    terms.tables = {{.name = "readings", .schema = {7}}};
    terms.expires = 100;
    return sign(issuer, {.kind = Order::Kind::mandate, .number = job, .brief = pack(terms)});
  }

  JobPassage start(std::uint64_t stage = 1, bool helper = false) {
    JobMessage message{StageId{stage}, start_message(brief, Term{1}, 0)};
    std::get<wire::StartT>(message.body).helper = helper;
    std::ignore = voter.prepare(message);
    return worker.receive(kThief, must(decode_job_message(encode_job_message(message))));
  }

  wire::BriefT brief = [] {
    wire::BriefT own{.owner = raw(kThief), .kind = "sql", .plan = {1, 2, 3}, .table_schema = {7}};
    own.job_id = kJob;
    own.mandate = mandate(kOperator, kThief);
    return own;
  }();
  WallTime now{};
  bool is_open = false;
  Trust voter_trust = trust_of(kThief);
  Trust worker_trust = trust_of(kMember);
  JobGate voter{voter_trust, {}};
  JobGate worker{worker_trust,
                 {[](StageId) { return false; }, [this](StageId) { return is_open; }},
                 {[this] { return now; }, [](const wire::BriefT& asked) { return asked.plan == Bytes{4}; }}};
};

TEST_CASE_FIXTURE(Mandated,
                  "a member runs the signed plan, a census and a search for duplicates, and deletes nothing") {
  SUBCASE("the plan") {}
  SUBCASE("a search") { brief.plan = {4}; }
  SUBCASE("a census") { std::tie(brief.kind, brief.census_of) = std::pair("", "readings"); }
  brief.deletion = {6};
  const JobPassage passage = start();
  REQUIRE(passage.deliver.size() == 1);
  CHECK(std::get<wire::StartT>(passage.deliver[0].message.body).brief->deletion.empty());
}

TEST_CASE_FIXTURE(Mandated, "a mandate lets a member run nothing else") {
  SUBCASE("another plan") { brief.plan = {6}; }
  SUBCASE("another kind") { brief.kind = "stream"; }
  SUBCASE("another job") { brief.job_id = kJob + 1; }
  SUBCASE("a survey") { brief.kind = ""; }
  SUBCASE("another table's census") { brief.census_of = "bills"; }
  SUBCASE("a search of another table") { std::tie(brief.plan, brief.table_schema) = std::pair(Bytes{4}, Bytes{8}); }
  SUBCASE("another's mandate") { brief.mandate = mandate(kOperator, kMember); }
  SUBCASE("its own mandate") { brief.mandate = mandate(kThief, kThief); }
  SUBCASE("an expired one") { now += std::chrono::seconds(101); }
  SUBCASE("a revoked operator's") { must(worker_trust.take_revocation(revocation(kDeputy, kOperator))); }
  const JobPassage passage = start();
  CHECK(passage.deliver.empty());
  CHECK(passage.refused.size() == 1);
}

TEST_CASE_FIXTURE(Mandated, "a mandate allows a few retries, under old stage ids or new, and then none") {
  for (std::uint32_t run = 0; run < kMaxMandatedRuns; ++run) CHECK(start(run % 2).deliver.size() == 1);
  CHECK(start(0).deliver.empty());
  CHECK(start(99).send.at(0).message.is<wire::FailedT>());
}

TEST_CASE_FIXTURE(Mandated, "a stage that was opened as a helper becomes a run only by its own brief, which counts") {
  REQUIRE(start(1, true).deliver.size() == 1);
  is_open = true;
  const Bytes signed_plan = std::exchange(brief.plan, {4});
  CHECK(start().deliver.empty());
  brief.plan = signed_plan;
  CHECK(start().accepted.size() == 1);
  const JobPassage repeat = start();
  CHECK(repeat.deliver.size() == 1);
  CHECK(repeat.accepted.empty());
}

TEST_CASE_FIXTURE(Mandated, "a run is audited whatever came before under its stage's id") {
  SUBCASE("a refused brief") { brief.plan = {6}; }
  SUBCASE("a search") { brief.plan = {4}; }
  SUBCASE("the same run") {}
  start();
  brief.plan = {1, 2, 3};
  CHECK(start().accepted.size() == 1);
}

TEST_CASE_FIXTURE(Mandated, "only an operator cancels, which ends the job whatever its owner does") {
  REQUIRE(start().deliver.size() == 1);
  is_open = true;
  SUBCASE("left alone") {}
  SUBCASE("relabelled with another mandate") {
    const wire::BriefT first = brief;
    brief.mandate = mandate(kOperator, kThief, ++brief.job_id);
    CHECK(start().deliver.empty());
    brief = first;
  }
  const Order cancel{.kind = Order::Kind::cancel, .number = kJob};
  must_fail(worker.take_cancellation(kJob, sign(kThief, cancel)));
  must_fail(worker.take_cancellation(kJob + 1, sign(kDeputy, cancel)));
  CHECK(worker.on_record_change().deliver.empty());
  CHECK(must(worker.take_cancellation(kJob, sign(kDeputy, cancel))).deliver.at(0).message.is<wire::CloseT>());
  is_open = false;
  CHECK(start(2).deliver.empty());
}

}  // namespace
}  // namespace gridfold::test
