#include "agent/node/admission.hpp"

#include "coordinator/fleet/fleet.hpp"
#include "schema/limits.hpp"
#include "tests/coordinator/trust/signed_cluster.hpp"
#include "tests/support/support.hpp"

namespace gridfold::test {
namespace {

using namespace std::chrono_literals;
using Kind = wire::RequestKind;

Bytes guest_key(std::uint32_t number) {
  Bytes bytes(RecordKey{}.size());
  bytes[0] = static_cast<std::uint8_t>(number);
  return bytes;
}

// Invitation N is meant for the node with the id N.
struct Registry : SignedCluster {
  // Whether the record changed.
  Result<bool> ask(const wire::RequestT& request, NodeId from = kOperator) {
    GRIDFOLD_ASSIGN(const Ruling ruling, rule_on(request, {trust, fleet, from, now}));
    if (ruling.change) commit(*ruling.change);
    return ruling.change.has_value();
  }
  void commit(const Change& change) {
    Record next = record;
    apply_change(next, change);
    must(trust.vet(next));
    record = next;
    trust.note_record();
  }
  Result<bool> invite(std::uint32_t number, std::int64_t seconds = 60, NodeId inviter = kOperator) {
    const Bytes grant = newcomer(NodeId{number}, inviter, MemberRole::member).grant;
    return ask({.kind = Kind::invite, .guest = guest_key(number), .valid_for = seconds, .order = grant});
  }
  Result<bool> invite_for(std::uint32_t number, const std::string& name, bool replaces = false) {
    const Order grant{.kind = Order::Kind::invite,
                      .subject = guest(NodeId{number}).key(),
                      .number = replaces ? 1U : 0U,
                      .brief = {name.begin(), name.end()}};
    return ask({.kind = Kind::invite, .guest = guest_key(number), .valid_for = 60, .order = sign(kOperator, grant)});
  }
  Result<bool> enrol(std::uint32_t invitation, const std::string& name, std::uint32_t own, bool replaces = false) {
    Member member = newcomer(NodeId{own}, kOperator, MemberRole::member);
    member.name = name;
    member.claim = guest(NodeId{invitation}).claim_for(member, replaces);
    return ask({.kind = Kind::enrol,
                .guest = guest_key(invitation),
                .about = election::encode_member(member),
                .replaces = replaces});
  }

  WallTime now{std::chrono::days(20'000)};
  Trust trust = trust_of(kOperator);
  Fleet fleet;
};

TEST_CASE_FIXTURE(Registry, "a repeated request changes nothing, and does not open a used invitation again") {
  CHECK(must(invite(5)));
  CHECK(must(enrol(5, "n5", 5)));
  CHECK_FALSE(must(invite(5)));
  CHECK_FALSE(must(enrol(5, "n5", 5)));
  CHECK_CONTAINS(must_fail(enrol(5, "n6", 6)).message, "has been used");
  CHECK_CONTAINS(must_fail(enrol(5, "n6", 5)).message, "join again with --name n5");
  CHECK(may_connect(record.invitations.begin()->second, record, now));
  record.members[NodeId{5}].incarnation = 1;
  CHECK_FALSE(may_connect(record.invitations.begin()->second, record, now));
}

TEST_CASE_FIXTURE(Registry, "an invitation ends on time, and is then forgotten") {
  must(invite(5));
  now += 60s;
  CHECK_FALSE(may_connect(record.invitations.begin()->second, record, now));
  CHECK_CONTAINS(must_fail(enrol(5, "n5", 5)).message, "expired");
  must(invite(6));
  CHECK(record.invitations.size() == 1);
  CHECK_CONTAINS(must_fail(enrol(5, "n5", 5)).message, "expired");
}

TEST_CASE_FIXTURE(Registry, "the coordinator does no operator's work for a member") {
  CHECK_CONTAINS(must_fail(invite(5, 60, kThief)).message, "no operator");
  CHECK_CONTAINS(must_fail(ask({.kind = Kind::remove, .order = revocation(kThief, kMember)})).message, "no operator");
  CHECK_CONTAINS(must_fail(ask({.kind = Kind::pin, .nodes = {3}}, kThief)).message, "no operator");
  CHECK_CONTAINS(must_fail(ask({.kind = Kind::forget_table}, kThief)).message, "no operator");
}

TEST_CASE_FIXTURE(Registry, "a replacement needs a node of its role that is down, and inherits its pin") {
  fleet.add_member(kMember, {});
  must(ask({.kind = Kind::pin, .nodes = {1, 2, 3}}));
  must(invite(5));
  CHECK_CONTAINS(must_fail(enrol(5, "n2", 5, true)).message, "n2 is up");
  CHECK_CONTAINS(must_fail(enrol(5, "n4", 5, true)).message, "--role operator");
  CHECK_CONTAINS(must_fail(enrol(5, "n9", 5, true)).message, "no node named n9");
  must(enrol(5, "n3", 5, true));
  CHECK(record.pinned == std::set{kOperator, kMember, NodeId{5}});
  CHECK(record.members.at(NodeId{5}).replaces == kThief);
  CHECK_FALSE(trust.admits(kThief));
}

TEST_CASE_FIXTURE(Registry, "an invitation with a name takes no other, and replaces only where it says so") {
  must(invite_for(5, "pole"));
  CHECK_CONTAINS(must_fail(enrol(5, "n3", 5, true)).message, "only for join --name pole");
  CHECK_CONTAINS(must_fail(enrol(5, "other", 5)).message, "only for join --name pole");

  // Nor may a stolen coordinator let it.
  Record forged = record;
  Member& usurper = add(forged, kOperator, MemberRole::member);
  usurper.name = "n3";
  usurper.replaces = kThief;
  usurper.claim = guest(NodeId{5}).claim_for(usurper, true);
  remove(forged, kThief, {});
  must(trust.vet(forged));
  usurper.grant = record.invitations.begin()->second.grant;
  CHECK_CONTAINS(must_fail(trust.vet(forged)).message, "no operator has invited n3");

  must(enrol(5, "pole", 5));
  must(invite_for(6, "n3", true));
  CHECK_CONTAINS(must_fail(enrol(6, "n2", 6, true)).message, "only for join --replace n3");
  must(enrol(6, "n3", 6, true));
}

TEST_CASE_FIXTURE(Registry, "a removed node's name is not invited again, and an invitation can be withdrawn") {
  must(ask({.kind = Kind::remove, .order = revocation(kOperator, kThief)}));
  CHECK_CONTAINS(must_fail(invite_for(5, "n3")).message, "n3 was removed");
  must(invite_for(5, "b"));
  must(invite_for(6, "a"));
  const Order withdrawal{.kind = Order::Kind::remove, .brief = {'a'}};
  CHECK_CONTAINS(must_fail(ask({.kind = Kind::remove, .order = sign(kMember, withdrawal)})).message, "no operator");
  CHECK(must(ask({.kind = Kind::remove, .order = sign(kOperator, withdrawal)})));
  must_fail(enrol(6, "a", 6));
  must(enrol(5, "b", 5));
}

TEST_CASE_FIXTURE(Registry, "a node that has been revoked can still be replaced") {
  fleet.add_member(kThief, {});
  must(trust.take_revocation(revocation(kOperator, kThief)));
  commit(evictions(trust).value());
  must(invite(5));
  must(enrol(5, "n3", 5, true));
  CHECK(record.members.at(NodeId{5}).replaces == kThief);
  CHECK(trust.admits(NodeId{5}));
  CHECK_FALSE(record.former.at(kThief).removal.empty());
}

TEST_CASE_FIXTURE(Registry, "a restored node gets the incarnation that it signs for, unless that is taken") {
  const auto ask_for = [&](std::uint32_t incarnation, int backup_day, NodeId signed_by = kMember) {
    Member about = record.members.at(kMember);
    about.incarnation = incarnation;
    about.gap = {WallTime(std::chrono::days(backup_day)), now};
    return ask({.kind = Kind::reincarnate, .about = election::encode_member(signer(signed_by).attested(about))},
               kMember);
  };
  CHECK_CONTAINS(must_fail(ask_for(2, 1, kThief)).message, "signature");
  CHECK(must(ask_for(2, 1)));
  CHECK_FALSE(must(ask_for(3, 1)));  // Its answer was lost.
  CHECK_CONTAINS(must_fail(ask_for(2, 2)).message, "is taken");
  CHECK(must(ask_for(3, 2)));
  CHECK(record.members.at(kMember).incarnation == 3);
}

TEST_CASE_FIXTURE(Registry, "a revoked operator takes its open invitations and its latest recruits with it") {
  must(invite(5, 60, kDeputy));
  must(invite(6, 60, kDeputy));
  const Bytes order = revocation(kOperator, kDeputy);
  must(enrol(5, "n5", 5));
  must(trust.take_revocation(order));
  CHECK_CONTAINS(must_fail(enrol(6, "n6", 6)).message, "n4, which has been removed");
  while (const std::optional<Change> change = evictions(trust)) commit(*change);
  CHECK(record.members.size() == 3);
  CHECK(record.invitations.empty());
}

TEST_CASE_FIXTURE(Registry, "a table is forgotten only once no node is known to hold it") {
  must(ask({.kind = Kind::define_table, .name = "t"}));
  record.members[kMember].rows["t"] = 5;
  CHECK_CONTAINS(must_fail(ask({.kind = Kind::forget_table, .name = "t"})).message, "still on n2");
  record.members[kMember].rows.clear();
  must(ask({.kind = Kind::forget_table, .name = "t"}));
  CHECK(record.tables.empty());
}

TEST_CASE_FIXTURE(Registry, "requests beyond a limit are refused") {
  CHECK(must_fail(invite(5, 0)).code == Errc::usage);
  CHECK(must_fail(invite(5, INT64_MAX)).code == Errc::usage);
  CHECK(must_fail(ask({.kind = Kind::invite})).code == Errc::corrupt);
  CHECK(must_fail(ask({.kind = Kind{99}})).code == Errc::unsupported);
  CHECK(must_fail(ask({.kind = Kind::define_table, .definition = Bytes(5 * kMegabyte)})).code == Errc::limit);
  CHECK(must_fail(enrol(5, "two\nlines", 5)).code == Errc::bad_input);
  CHECK(must_fail(ask({.kind = Kind::pin, .nodes = {1, 2}})).code == Errc::usage);
  record.members[kMember].dial_out_only = true;
  CHECK_CONTAINS(must_fail(ask({.kind = Kind::pin, .nodes = {2}})).message, "n2 cannot vote");

  for (std::uint32_t open = 0; open < kMaxNodes; ++open) {
    record.invitations[{0, static_cast<std::uint8_t>(open), static_cast<std::uint8_t>(open >> 8)}] = {now + 1s};
  }
  CHECK(must_fail(invite(5)).code == Errc::limit);
  now += 1s;
  CHECK(must(invite(5)));
}

}  // namespace
}  // namespace gridfold::test
