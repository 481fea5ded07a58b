#include "coordinator/election/codec.hpp"

#include <algorithm>

#include "schema/election_generated.h"
#include "schema/wire.hpp"

namespace gridfold::election {
namespace {

constexpr std::uint32_t kStateFormat = 1;  // Raised only by a change that older versions would misread.

using Kind = wire::ElectionKind;

wire::Stamp to_wire(RecordStamp stamp) { return {raw(stamp.term), stamp.version}; }
RecordStamp from_wire(const wire::Stamp& stamp) { return {Term{stamp.term()}, stamp.version()}; }

std::unique_ptr<wire::RecordT> to_wire(const Record& record) {
  auto out = std::make_unique<wire::RecordT>();
  out->cluster = raw(record.cluster);
  out->stamp = to_wire(record.stamp);
  for (const auto& [id, member] : record.members) {
    out->members.push_back({{}, raw(id), member.name, {member.key.begin(), member.key.end()}, member.address});
  }
  for (const NodeId voter : record.voters) out->voters.push_back(raw(voter));
  for (const auto& [guest, invitation] : record.invitations) {
    out->invitations.push_back(
        {{}, {guest.begin(), guest.end()}, invitation.expires.time_since_epoch().count(), raw(invitation.used_by)});
  }
  for (const auto& [name, definition] : record.tables) out->tables.push_back({{}, name, definition});
  return out;
}

Result<Record> from_wire(const wire::RecordT* in) {
  if (in == nullptr) return fail(Errc::corrupt, "the cluster record is missing");
  Record record{.cluster = ClusterId{in->cluster}, .stamp = from_wire(in->stamp)};
  for (const wire::MemberT& member : in->members) {
    GRIDFOLD_ASSIGN(const RecordKey key, decode_key(member.key));
    record.members[NodeId{member.id}] = {member.name, key, member.address};
  }
  for (const std::uint32_t voter : in->voters) record.voters.insert(NodeId{voter});
  for (const wire::InvitationT& invitation : in->invitations) {
    GRIDFOLD_ASSIGN(const RecordKey guest, decode_key(invitation.guest));
    record.invitations[guest] = {WallTime(std::chrono::seconds(invitation.expires)), NodeId{invitation.used_by}};
  }
  for (const wire::TableDefinitionT& table : in->tables) record.tables[table.name] = table.definition;
  return record;
}

struct BodyWriter {
  wire::ElectionMessageT& out;

  void operator()(const Beat& beat) const {
    out.kind = Kind::beat;
    out.sent = beat.sent.time_since_epoch().count();
    out.patience = beat.patience.count();
  }
  void operator()(const Ack& ack) const {
    out.kind = Kind::ack;
    if (ack.beat_sent) out.sent = ack.beat_sent->time_since_epoch().count();
  }
  void operator()(const Canvass& canvass) const {
    out.kind = Kind::canvass;
    out.sent = canvass.sent.time_since_epoch().count();
    out.trial = canvass.trial;
  }
  void operator()(const Ballot& ballot) const {
    (*this)(ballot.canvass);
    out.kind = Kind::ballot;
    out.granted = ballot.granted;
  }
  void operator()(const Seek& /*seek*/) const { out.kind = Kind::seek; }
  void operator()(const Fetch& /*fetch*/) const { out.kind = Kind::fetch; }
  void operator()(const Update& update) const {
    out.kind = Kind::update;
    if (update.base) out.base = std::make_unique<wire::Stamp>(to_wire(*update.base));
    for (const Change& change : update.changes) {
      wire::ChangeT& written = out.changes.emplace_back();
      written.put = to_wire(change.put);
      for (const RecordKey& guest : change.forgotten_invitations) {
        written.forgotten_invitations.push_back({{}, {guest.begin(), guest.end()}});
      }
    }
  }
};

Result<Body> read_update(const wire::ElectionMessageT& in) {
  Update update;
  if (in.base) update.base = from_wire(*in.base);
  for (const wire::ChangeT& written : in.changes) {
    Change& change = update.changes.emplace_back();
    GRIDFOLD_ASSIGN(change.put, from_wire(written.put.get()));
    for (const wire::InvitationT& invitation : written.forgotten_invitations) {
      GRIDFOLD_ASSIGN(change.forgotten_invitations.emplace_back(), decode_key(invitation.guest));
    }
  }
  return update;
}

Result<Body> read_body(const wire::ElectionMessageT& in) {
  const Instant sent{Duration(in.sent.value_or(0))};
  switch (in.kind) {
    case Kind::beat:
      return Beat{sent, Duration(in.patience)};
    case Kind::ack:
      return in.sent ? Ack{sent} : Ack{};
    case Kind::canvass:
      return Canvass{sent, in.trial};
    case Kind::ballot:
      return Ballot{{sent, in.trial}, in.granted};
    case Kind::seek:
      return Seek{};
    case Kind::fetch:
      return Fetch{};
    case Kind::update:
      return read_update(in);
  }
  return fail(Errc::unsupported, "an election message is from a newer version");
}

}  // namespace

Bytes encode(const Message& message) {
  wire::ElectionMessageT out;
  out.term = raw(message.term);
  out.held = to_wire(message.held);
  std::visit(BodyWriter{out}, message.body);
  return pack(out);
}

Result<Message> decode_message(ByteView bytes) {
  GRIDFOLD_ASSIGN(const auto in, unpack<wire::ElectionMessageT>(bytes, "an election message"));
  GRIDFOLD_ASSIGN(Body body, read_body(in));
  return Message{Term{in.term}, from_wire(in.held), std::move(body)};
}

Bytes encode_state(NodeId self, const Vote& vote, const Record& record) {
  wire::MemberStateT out;
  out.format = kStateFormat;
  out.self = raw(self);
  out.term = raw(vote.term);
  out.voted_for = raw(vote.given_to);
  out.record = to_wire(record);
  return pack(out);
}

Result<MemberState> decode_state(ByteView bytes) {
  GRIDFOLD_ASSIGN(const auto in, unpack<wire::MemberStateT>(bytes, "the cluster record"));
  if (in.format != kStateFormat) {
    return fail(Errc::unsupported, "the cluster record has format {}, and this version reads {}; upgrade gridfold",
                in.format, kStateFormat);
  }
  GRIDFOLD_ASSIGN(Record record, from_wire(in.record.get()));
  if (!record.members.contains(NodeId{in.self}) || record.voters.empty()) {
    return fail(Errc::corrupt, "the cluster record is damaged");
  }
  return MemberState{NodeId{in.self}, {Term{in.term}, NodeId{in.voted_for}}, std::move(record)};
}

Result<RecordKey> decode_key(ByteView bytes) {
  RecordKey key{};
  if (bytes.size() != key.size()) return fail(Errc::corrupt, "a key is damaged");
  std::ranges::copy(bytes, key.begin());
  return key;
}

}  // namespace gridfold::election
