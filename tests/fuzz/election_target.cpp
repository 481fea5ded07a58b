// Election messages at a voter that vets records as an agent does. Each part is a sender, as one byte, and a message.
#include "coordinator/election/codec.hpp"
#include "tests/coordinator/trust/signed_cluster.hpp"
#include "tests/fuzz/target.hpp"

namespace gridfold::fuzz {
namespace {

using test::SignedCluster;

const Record& record_of_three_voters() {
  static const Record record = [] {
    Record made = SignedCluster().record;
    made.voters = {SignedCluster::kOperator, SignedCluster::kMember, SignedCluster::kThief};
    made.stamp = {Term{1}, 5};
    return made;
  }();
  return record;
}

Bytes sent_by(NodeId from, Term term, RecordStamp held, election::Body body) {
  Bytes part = election::encode({term, held, std::move(body)});
  part.insert(part.begin(), static_cast<std::uint8_t>(raw(from)));
  return part;
}

std::vector<Bytes> election_seeds() {
  using namespace election;
  const RecordStamp held = record_of_three_voters().stamp;
  Record newer = record_of_three_voters();
  SignedCluster::add(newer, SignedCluster::kOperator, MemberRole::member).incarnation = 1;
  SignedCluster::remove(newer, SignedCluster::kDeputy,
                        SignedCluster().revocation(SignedCluster::kOperator, SignedCluster::kDeputy));
  newer.stamp = {Term{2}, 6};

  const NodeId peer = SignedCluster::kOperator;
  const Bytes beat = sent_by(peer, Term{2}, newer.stamp, Beat{{}, std::chrono::seconds(2)});
  return {joined({beat, sent_by(peer, Term{2}, newer.stamp, Update{{}, {{.put = newer}}})}),
          joined({beat, sent_by(peer, Term{2}, newer.stamp, Update{held, {{.put = {.stamp = newer.stamp}}}})}),
          joined({sent_by(peer, Term{1}, held, Canvass{{}, true}), sent_by(peer, Term{2}, held, Canvass{})}),
          joined({sent_by(peer, Term{1}, held, Beat{}), sent_by(peer, Term{1}, held, Handover{}),
                  sent_by(peer, Term{2}, held, Ballot{{Instant(std::chrono::seconds(1))}, true}),
                  sent_by(peer, Term{2}, newer.stamp, Ack{Instant(std::chrono::seconds(1))}),
                  sent_by(peer, Term{2}, held, Fetch{}), sent_by(peer, Term{2}, held, Seek{})})};
}

Result<> take_election_messages(ByteView input) {
  const NodeId self = SignedCluster::kMember;
  Instant now{};
  std::optional<Trust> trust;
  election::Election election(self, {Term{1}}, record_of_three_voters(), now, 1,
                              [&](const Record& offered) { return trust->vet(offered).has_value(); });
  trust.emplace(self, SignedCluster::signer(self), election.record(), election::Standing{});

  for (const Bytes& part : parts_of(input)) {
    if (part.empty()) return fail(Errc::corrupt, "no sender");
    GRIDFOLD_ASSIGN(const auto message, election::decode_message(Bytes(part.begin() + 1, part.end())));
    const NodeId from{part[0]};
    if (from == self || !trust->admits(from)) continue;  // The network lets in no other.
    now += std::chrono::milliseconds(500);
    const bool stores = election.receive(now, from, message).store;
    std::ignore = election.tick(now);
    if (stores) trust->note_record();
  }
  return {};
}

const Target kElection("election", election_seeds, take_election_messages);

}  // namespace
}  // namespace gridfold::fuzz
