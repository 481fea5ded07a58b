// What a stolen member cannot make another node run or send, even as coordinator.
#include "coordinator/trust/job_gate.hpp"

#include "schema/wire.hpp"
#include "tests/coordinator/trust/signed_cluster.hpp"
#include "tests/support/support.hpp"

namespace gridfold::test {
namespace {

constexpr StageId kStage{77};

struct Gates : SignedCluster {
  // As it leaves `gate`, and comes off the wire.
  static JobMessage start_from(JobGate& gate, NodeId owner) {
    JobMessage start{kStage, start_message({.owner = raw(owner), .kind = "sql", .plan = {1, 2, 3}}, Term{1}, 0)};
    std::ignore = gate.prepare(start);
    return must(decode_job_message(encode_job_message(start)));
  }

  static wire::BriefT& brief_of(JobMessage& start) { return *std::get<wire::StartT>(start.body).brief; }

  void start_through_thief() {
    REQUIRE(worker.receive(kThief, start_from(owner, kOperator)).deliver.size() == 1);
    is_open = true;
  }

  // The worker's question goes to the owner, and the answer back.
  JobPassage ask_owner(const JobPassage& asking) {
    REQUIRE(asking.send.size() == 1);
    REQUIRE(asking.send[0].to == kOperator);
    return worker.receive(kOperator, owner.receive(kMember, asking.send[0].message).send.at(0).message);
  }

  bool is_running = true;
  bool is_open = false;
  Trust owner_trust = trust_of(kOperator);
  Trust worker_trust = trust_of(kMember);
  Trust thief_trust = trust_of(kThief);
  JobGate owner{owner_trust, {[this](StageId) { return is_running; }, [](StageId) { return false; }}};
  JobGate worker{worker_trust, {[](StageId) { return false; }, [this](StageId) { return is_open; }}};
  JobGate thief{thief_trust, {[](StageId) { return true; }, [](StageId) { return false; }}};
};

TEST_CASE_FIXTURE(Gates, "a worker runs what the operator signed, whatever is written beside it") {
  JobMessage start = start_from(owner, kOperator);
  brief_of(start).plan = {6, 6};
  brief_of(start).owner = raw(kThief);
  JobPassage passage = worker.receive(kThief, start);
  REQUIRE(passage.deliver.size() == 1);
  CHECK(brief_of(passage.deliver[0].message).plan == Bytes{1, 2, 3});
  CHECK(brief_of(passage.deliver[0].message).owner == raw(kOperator));
  CHECK(passage.accepted.size() == 1);
  CHECK(passage.send.empty());
  CHECK(worker.receive(kThief, start).accepted.empty());
}

TEST_CASE_FIXTURE(Gates, "a stage of one period is of a kind that a node which knows no periods refuses") {
  wire::BriefT asked{.owner = raw(kOperator), .kind = "sql"};
  asked.period = {10, 20};
  JobMessage start{kStage, start_message(asked, Term{1}, 0)};
  std::ignore = owner.prepare(start);
  CHECK(must(unpack<wire::BriefT>(must(read_order(brief_of(start).warrant)).brief, "it")).kind == "standing sql");
  JobPassage passage = worker.receive(kOperator, start);
  CHECK(brief_of(passage.deliver.at(0).message).kind == "sql");
}

TEST_CASE_FIXTURE(Gates, "a job that no operator signed is not run, and its loan is not made") {
  JobMessage start = start_from(owner, kOperator);
  SUBCASE("unsigned") { brief_of(start) = {.owner = raw(kOperator), .kind = "sql"}; }
  SUBCASE("signed by a member") { start = start_from(thief, kThief); }
  SUBCASE("signed by a member for an operator") { start = start_from(thief, kOperator); }
  SUBCASE("signed for another stage") { start.stage = StageId{78}; }
  SUBCASE("signed as an invitation") { brief_of(start).warrant = record.members[kThief].grant; }
  SUBCASE("signed by a revoked operator") { must(worker_trust.take_revocation(revocation(kDeputy, kOperator))); }
  const JobPassage passage = worker.receive(kThief, start);
  CHECK(passage.deliver.empty());
  CHECK(passage.refused.size() == 1);
  is_open = true;
  CHECK(worker.receive(kThief, {start.stage, wire::LendT{}}).deliver.empty());
}

TEST_CASE_FIXTURE(Gates, "no bit of a warrant can be changed") {
  JobMessage start = start_from(owner, kOperator);
  for (std::uint8_t& byte : brief_of(start).warrant) {
    byte ^= 1;
    CHECK(worker.receive(kThief, start).deliver.empty());
    byte ^= 1;
  }
}

TEST_CASE_FIXTURE(Gates, "rows and partials go to others only on the owner's word, so a replayed job yields none") {
  JobMessage diversion{kStage, wire::LendT{.taker = raw(kThief), .count = 9}};
  SUBCASE("a loan") {}
  SUBCASE("a route") { diversion.body = wire::RouteT{.parent = raw(kThief)}; }
  for (const bool running : {true, false}) {
    is_running = running;
    is_open = false;
    start_through_thief();
    const JobPassage waiting = worker.receive(kThief, diversion);
    CHECK(waiting.deliver.empty());
    CHECK(worker.receive(kThief, {kStage, wire::VouchT{.running = true}}).deliver.empty());
    const JobPassage answered = ask_owner(waiting);
    REQUIRE(answered.deliver.size() == 1);
    CHECK(answered.deliver[0].message.is<wire::CloseT>() == !running);
  }
}

TEST_CASE_FIXTURE(Gates, "the owner is asked with the first report, and again if that may be lost") {
  start_through_thief();
  JobMessage report{kStage, wire::ReportT{}};
  CHECK(worker.prepare(report).has_value());
  CHECK_FALSE(worker.prepare(report).has_value());
  ask_owner(worker.on_lost(kOperator));
  CHECK(worker.receive(kThief, {kStage, wire::LendT{}}).deliver.size() == 1);
}

TEST_CASE_FIXTURE(Gates, "an operator's old job cannot be offered again, and a revoked one's is closed") {
  JobMessage start = start_from(owner, kOperator);
  wire::OfferT offer;
  offer.brief = std::make_unique<wire::BriefT>(brief_of(start));
  CHECK(worker.receive(kThief, {kStage, offer}).deliver.empty());
  start_through_thief();
  must(worker_trust.take_revocation(revocation(kDeputy, kOperator)));
  CHECK(worker.on_record_change().deliver.at(0).message.is<wire::CloseT>());
}

TEST_CASE_FIXTURE(Gates, "the job of an operator that has just joined waits for the record") {
  Record later = record;
  add(later, kOperator, MemberRole::client);
  const Trust client_trust(NodeId{5}, signer(NodeId{5}), later, {});
  JobGate client(client_trust, {});
  CHECK(worker.receive(kOperator, start_from(client, NodeId{5})).deliver.empty());
  record = later;
  worker_trust.note_record();
  CHECK(worker.on_record_change().deliver.size() == 1);
}

TEST_CASE_FIXTURE(Gates, "a deletion starts only once its owner vouches for it, so a replayed one deletes nothing") {
  JobMessage start{kStage, start_message({.owner = raw(kOperator), .deletion = {1}}, Term{1}, 0)};
  std::ignore = owner.prepare(start);
  const JobPassage held = worker.receive(kThief, start);
  CHECK(held.deliver.empty());
  CHECK(worker.receive(kThief, {kStage, wire::VouchT{.running = true}}).deliver.empty());
  SUBCASE("while it runs") {}
  SUBCASE("after its end") { is_running = false; }
  const JobPassage answered = ask_owner(held);
  REQUIRE(answered.deliver.size() == 1);
  CHECK(answered.deliver[0].message.is<wire::StartT>() == is_running);
}

}  // namespace
}  // namespace gridfold::test
