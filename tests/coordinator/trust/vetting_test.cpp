// What a stolen node cannot do to the record, even as coordinator.
#include "coordinator/trust/twin_watch.hpp"
#include "tests/coordinator/trust/signed_cluster.hpp"
#include "tests/support/support.hpp"

namespace gridfold::test {
namespace {

using namespace std::chrono_literals;

constexpr NodeId kNewcomer{5};

TEST_CASE_FIXTURE(SignedCluster, "a node takes what operators have signed") {
  Record next = record;
  SUBCASE("a join") { add(next, kDeputy, MemberRole::client); }
  SUBCASE("a chain of joins") {
    add(next, kRecoveryIssuer, MemberRole::operator_node);
    add(next, kNewcomer, MemberRole::member);
  }
  SUBCASE("a removal") { remove(next, kThief, revocation(kDeputy, kThief)); }
  SUBCASE("a member's own word of a move and a restore") {
    Member& member = next.members[kDeputy];
    member.address = "b:1";
    member.incarnation = 2;
    member = signer(kDeputy).attested(member);
  }
  SUBCASE("a replacement") {
    Member& heir = add(next, kOperator, MemberRole::member);
    heir.name = "n3";
    heir.replaces = kThief;
    heir.claim = guest(kNewcomer).claim_for(heir, true);
    remove(next, kThief, {});
  }
  SUBCASE("the undoing of a join whose node never ran") { add(record, kOperator, MemberRole::member); }
  SUBCASE("a recovery, which may lose members") {
    next.members.erase(kDeputy);
    next.stamp.term = Term{kTermsPerEpoch};
    next.recovery = sign(kOperator, {.kind = Order::Kind::recover, .number = 1});
  }
  must(trust_of(kMember).vet(next));
}

TEST_CASE_FIXTURE(SignedCluster, "a stolen member cannot change who belongs, or in what role") {
  Record forged = record;
  SUBCASE("raising its own role") { forged.members[kThief].role = MemberRole::operator_node; }
  SUBCASE("inviting") { add(forged, kThief, MemberRole::operator_node); }
  SUBCASE("inviting in an operator's name") {
    Member& member = add(forged, kOperator, MemberRole::operator_node);
    member.grant = signer(kThief).sign(must(read_order(member.grant)));
  }
  SUBCASE("raising the role of an invitation") {
    add(forged, kOperator, MemberRole::member).role = MemberRole::operator_node;
  }
  SUBCASE("putting its own key into another's join") {
    add(forged, kOperator, MemberRole::operator_node).signer = signer(kThief).key();
  }
  SUBCASE("using a spent token again") {
    Member& member = add(forged, kOperator, MemberRole::operator_node);
    member.grant = record.members[kDeputy].grant;
    member.claim = guest(kDeputy).claim_for(member, false);
  }
  SUBCASE("using another cluster's invitation") {
    Member& member = add(forged, kOperator, MemberRole::operator_node);
    Order grant = must(read_order(member.grant));
    grant.cluster = ClusterId{8};
    member.grant = signer(kOperator).sign(grant);
  }
  SUBCASE("changing an operator's signing key") { forged.members[kDeputy].signer = signer(kThief).key(); }
  SUBCASE("fencing a node, as if it had been restored") { forged.members[kMember].incarnation = 2; }
  SUBCASE("moving a node") { forged.members[kOperator].address = "b:1"; }
  SUBCASE("hiding a node") { forged.members[kOperator].dial_out_only = true; }
  SUBCASE("signing for a node") { forged.members[kOperator] = signer(kThief).attested(forged.members[kOperator]); }
  SUBCASE("changing the recovery key") { forged.recovery_key = signer(kThief).key(); }
  SUBCASE("dropping the newest member") { forged.members.erase(kDeputy); }
  SUBCASE("dropping an older one") { forged.members.erase(kOperator); }
  SUBCASE("removing without an order") { remove(forged, kDeputy, {}); }
  SUBCASE("removing by its own order") { remove(forged, kDeputy, revocation(kThief, kDeputy)); }
  SUBCASE("removing by the order for another") { remove(forged, kDeputy, revocation(kOperator, kThief)); }
  SUBCASE("recovering") {
    forged.stamp.term = Term{kTermsPerEpoch};
    forged.recovery = sign(kThief, {.kind = Order::Kind::recover, .number = 1});
  }
  SUBCASE("replaying a recovery") {
    forged.stamp.term = Term{2 * kTermsPerEpoch};
    forged.recovery = sign(kOperator, {.kind = Order::Kind::recover, .number = 1});
  }
  const Trust trust = trust_of(kMember);
  CHECK_FALSE(trust.vet(forged));

  // Nor does the node's election store it.
  election::Election node(kMember, {}, record, {}, 1, [&](const Record& next) { return trust.vet(next).has_value(); });
  ++forged.stamp.version;
  std::ignore = node.receive({}, kThief, {forged.stamp.term, forged.stamp, election::Update{{}, {{forged}}}});
  CHECK(node.record() == record);
}

TEST_CASE_FIXTURE(SignedCluster, "a revocation holds without the coordinator, against it, and across a restart") {
  Trust trust = trust_of(kMember);
  CHECK_FALSE(trust.take_revocation(revocation(kThief, kOperator)));
  CHECK(trust.admits(kOperator));
  SUBCASE("heard directly") { CHECK(must(trust.take_revocation(revocation(kOperator, kThief)))); }
  SUBCASE("recorded, and then undone") {
    const Record before = record;
    remove(record, kThief, revocation(kOperator, kThief));
    trust.note_record();
    record = before;
    trust.note_record();
  }
  CHECK_FALSE(trust.admits(kThief));
  CHECK(trust.unrecorded_revocations().contains(kThief));
  const auto stored = must(election::decode_state(election::encode_state(kMember, {}, record, trust.standing())));
  CHECK_FALSE(Trust(kMember, signer(kMember), stored.record, stored.standing).admits(kThief));
}

TEST_CASE_FIXTURE(SignedCluster, "a revoked operator's key lets nobody in, but those it invited before stay") {
  add(record, kDeputy, MemberRole::member);
  Trust trust = trust_of(kMember);
  must(trust.take_revocation(revocation(kRecoveryIssuer, kDeputy)));
  add(record, kDeputy, MemberRole::operator_node);
  add(record, NodeId{6}, MemberRole::operator_node);
  trust.note_record();
  CHECK(trust.admits(kNewcomer));
  CHECK_FALSE(trust.admits(NodeId{6}));
  CHECK_FALSE(trust.admits(NodeId{7}));
  for (const NodeId barred : {kDeputy, NodeId{7}}) CHECK_FALSE(trust.take_revocation(revocation(barred, kOperator)));
}

TEST_CASE("restarts are no clone, even where messages overtake; a run that comes back is") {
  TwinWatch watch;
  const NodeId node{1};
  const Instant start{1h};
  CHECK_FALSE(watch.observe(node, 10, start));
  CHECK_FALSE(watch.observe(node, 11, start + 10s));
  CHECK_FALSE(watch.observe(node, 10, start + 11s));
  CHECK_FALSE(watch.observe(node, 11, start + 20s));
  CHECK_FALSE(watch.observe(node, 12, start + 30s));
  CHECK(watch.observe(node, 11, start + 40s));
}

}  // namespace
}  // namespace gridfold::test
