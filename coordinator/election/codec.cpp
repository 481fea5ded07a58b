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

std::int64_t seconds_of(WallTime time) { return time.time_since_epoch().count(); }

// Kept within the years 1970 to 9999, so that no arithmetic on it overflows.
WallTime time_from(std::int64_t seconds) {
  constexpr std::int64_t kLatest = 253'402'300'799;
  return WallTime(std::chrono::seconds(std::clamp<std::int64_t>(seconds, 0, kLatest)));
}

std::vector<wire::ExtraT> to_wire(const RecordExtras& extras) {
  std::vector<wire::ExtraT> out;
  for (const auto& [number, value] : extras) out.push_back({{}, number, value});
  return out;
}

RecordExtras from_wire(const std::vector<wire::ExtraT>& in) {
  RecordExtras extras;
  for (const wire::ExtraT& extra : in) extras[extra.number] = extra.value;
  return extras;
}

wire::MemberT to_wire(NodeId id, const Member& member) {
  wire::MemberT out{.id = raw(id),
                    .name = member.name,
                    .key = {member.key.begin(), member.key.end()},
                    .address = member.address,
                    .site = member.site,
                    .dial_out_only = member.dial_out_only,
                    .metered = member.metered,
                    .incarnation = member.incarnation,
                    .gap_from = seconds_of(member.gap.from),
                    .gap_to = seconds_of(member.gap.to),
                    .cloned = member.cloned,
                    .role = raw(member.role),
                    .replaces = raw(member.replaces),
                    .signer = {member.signer.begin(), member.signer.end()},
                    .grant = member.grant,
                    .claim = member.claim,
                    .removal = member.removal,
                    .extras = to_wire(member.extras)};
  for (const auto& [table, rows] : member.rows) out.rows.push_back({{}, table, rows});
  return out;
}

Result<Member> from_wire(const wire::MemberT& in) {
  Member member{.name = in.name,
                .address = in.address,
                .site = in.site,
                .dial_out_only = in.dial_out_only,
                .metered = in.metered,
                .incarnation = in.incarnation,
                .gap = {time_from(in.gap_from), time_from(in.gap_to)},
                .cloned = in.cloned,
                .role = MemberRole{in.role},
                .replaces = NodeId{in.replaces},
                .grant = in.grant,
                .claim = in.claim,
                .removal = in.removal,
                .extras = from_wire(in.extras)};
  GRIDFOLD_ASSIGN(member.key, decode_key(in.key));
  GRIDFOLD_ASSIGN(member.signer, decode_key(in.signer));
  for (const wire::TableRowsT& table : in.rows) member.rows[table.name] = table.rows;
  return member;
}

std::unique_ptr<wire::RecordT> to_wire(const Record& record) {
  auto out = std::make_unique<wire::RecordT>();
  out->cluster = raw(record.cluster);
  out->stamp = to_wire(record.stamp);
  for (const auto& [id, member] : record.members) out->members.push_back(to_wire(id, member));
  for (const auto& [id, member] : record.former) out->former.push_back(to_wire(id, member));
  for (const NodeId voter : record.voters) out->voters.push_back(raw(voter));
  for (const NodeId voter : record.pinned) out->pinned.push_back(raw(voter));
  for (const auto& [guest, invitation] : record.invitations) {
    out->invitations.push_back({.guest = {guest.begin(), guest.end()},
                                .expires = seconds_of(invitation.expires),
                                .used_by = raw(invitation.used_by),
                                .grant = invitation.grant,
                                .extras = to_wire(invitation.extras)});
  }
  for (const auto& [name, definition] : record.tables) out->tables.push_back({{}, name, definition});
  for (const auto& [number, order] : record.deletions) out->deletions.push_back({{}, number, order});
  out->recovery_key.assign(record.recovery_key.begin(), record.recovery_key.end());
  out->recovery = record.recovery;
  out->extras = to_wire(record.extras);
  return out;
}

Result<Record> from_wire(const wire::RecordT* in) {
  if (in == nullptr) return fail(Errc::corrupt, "the cluster record is missing");
  Record record{.cluster = ClusterId{in->cluster},
                .stamp = from_wire(in->stamp),
                .recovery = in->recovery,
                .extras = from_wire(in->extras)};
  GRIDFOLD_ASSIGN(record.recovery_key, decode_key(in->recovery_key));
  for (const wire::MemberT& member : in->members) {
    GRIDFOLD_ASSIGN(record.members[NodeId{member.id}], from_wire(member));
  }
  for (const wire::MemberT& member : in->former) {
    GRIDFOLD_ASSIGN(record.former[NodeId{member.id}], from_wire(member));
  }
  for (const std::uint32_t voter : in->voters) record.voters.insert(NodeId{voter});
  for (const std::uint32_t voter : in->pinned) record.pinned.insert(NodeId{voter});
  for (const wire::InvitationT& invitation : in->invitations) {
    GRIDFOLD_ASSIGN(const RecordKey guest, decode_key(invitation.guest));
    record.invitations[guest] = {time_from(invitation.expires), NodeId{invitation.used_by}, invitation.grant,
                                 from_wire(invitation.extras)};
  }
  for (const wire::TableDefinitionT& table : in->tables) record.tables[table.name] = table.definition;
  for (const wire::RecordedDeletionT& entry : in->deletions) record.deletions[entry.number] = entry.order;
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
  void operator()(const Handover& /*handover*/) const { out.kind = Kind::handover; }
  void operator()(const Update& update) const {
    out.kind = Kind::update;
    if (update.base) out.base = std::make_unique<wire::Stamp>(to_wire(*update.base));
    for (const Change& change : update.changes) {
      wire::ChangeT& written = out.changes.emplace_back();
      written.put = to_wire(change.put);
      written.forgotten_tables = change.forgotten_tables;
      written.forgotten_deletions = change.forgotten_deletions;
      written.pins = change.pins;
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
    change.forgotten_tables = written.forgotten_tables;
    change.forgotten_deletions = written.forgotten_deletions;
    change.pins = written.pins;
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
    case Kind::handover:
      return Handover{};
  }
  return fail(Errc::unsupported, "an election message is from a newer version");
}

}  // namespace

Bytes encode(const Message& message) {
  wire::ElectionMessageT out;
  out.term = raw(message.term);
  out.held = to_wire(message.held);
  out.abstains = message.abstains;
  out.incarnation = message.incarnation;
  out.run = message.run;
  std::visit(BodyWriter{out}, message.body);
  return pack(out);
}

Result<Message> decode_message(ByteView bytes) {
  GRIDFOLD_ASSIGN(const auto in, unpack<wire::ElectionMessageT>(bytes, "an election message"));
  GRIDFOLD_ASSIGN(Body body, read_body(in));
  return Message{Term{in.term}, from_wire(in.held), std::move(body), in.abstains, in.incarnation, in.run};
}

Bytes encode_state(NodeId self, const Vote& vote, const Record& record, const Standing& standing) {
  wire::MemberStateT out;
  out.format = kStateFormat;
  out.self = raw(self);
  out.term = raw(vote.term);
  out.voted_for = raw(vote.given_to);
  out.abstains = vote.abstains;
  out.record = to_wire(record);
  out.incarnation = standing.incarnation;
  out.restored_from = seconds_of(standing.restored_from);
  out.proven = raw(standing.proven);
  for (const Bytes& order : standing.revocations) out.revocations.push_back({{}, order});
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
  Standing standing{in.incarnation, time_from(in.restored_from), NodeId{in.proven}};
  for (const wire::RevocationT& revocation : in.revocations) standing.revocations.push_back(revocation.order);
  return MemberState{
      NodeId{in.self}, {Term{in.term}, NodeId{in.voted_for}, in.abstains}, std::move(record), std::move(standing)};
}

Bytes encode_member(const Member& member) { return pack(to_wire(NodeId{}, member)); }

Result<Member> decode_member(ByteView bytes) {
  GRIDFOLD_ASSIGN(const auto in, unpack<wire::MemberT>(bytes, "a node's description"));
  return from_wire(in);
}

Result<RecordKey> decode_key(ByteView bytes) {
  RecordKey key{};
  if (bytes.size() != key.size()) return fail(Errc::corrupt, "a key is damaged");
  std::ranges::copy(bytes, key.begin());
  return key;
}

}  // namespace gridfold::election
