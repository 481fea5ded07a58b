#include "agent/node/registrar.hpp"

#include <algorithm>

#include "agent/node/admission.hpp"
#include "agent/node/reference_rulings.hpp"
#include "agent/node/self_report.hpp"
#include "agent/node/standing/standing_job.hpp"
#include "coordinator/trust/deletion_log.hpp"
#include "coordinator/trust/vetting.hpp"
#include "schema/limits.hpp"
#include "schema/text.hpp"

namespace gridfold {
namespace {

// With the limits on members and invitations, these keep the record within one message.
constexpr std::size_t kMaxTables = 1024;
constexpr std::size_t kMaxDefinitionBytes = 2 * kMegabyte;  // Of all tables together.

Result<> check_from_operator(const Hearing& hearing) {
  const Member& asker = hearing.trust.record().members.at(hearing.from);
  if (asker.operates()) return {};
  return fail(Errc::bad_input, "{} is no operator", asker.name);
}

Result<Ruling> define_table(const wire::RequestT& request, const Record& record) {
  if (record.tables.contains(request.name)) return Ruling{};
  if (request.name.size() > kMaxNameBytes) {
    return fail(Errc::limit, "a table's name may take {} bytes; use a shorter one", kMaxNameBytes);
  }
  std::size_t bytes = request.definition.size();
  for (const auto& [name, definition] : record.tables) bytes += definition.size();
  if (record.tables.size() >= kMaxTables || bytes > kMaxDefinitionBytes) {
    return fail(Errc::limit,
                "a cluster has at most {} tables, described in {}; import into one that it has, or run gridfold forget",
                format_count(kMaxTables), format_bytes(kMaxDefinitionBytes));
  }
  return Ruling{Change{.put = {.tables = {{request.name, request.definition}}}}};
}

Result<Ruling> forget_table(const wire::RequestT& request, const Hearing& hearing) {
  GRIDFOLD_TRY(check_from_operator(hearing));
  const Record& record = hearing.trust.record();
  if (!record.tables.contains(request.name)) return Ruling{};
  std::vector<std::string> holders;
  for (const auto& [id, member] : record.members) {
    const Vitals* vitals = hearing.fleet.vitals(id);
    const bool holds = vitals != nullptr ? std::ranges::count(vitals->holdings, request.name, &Holding::table) > 0
                                         : member.rows.contains(request.name);
    if (holds) holders.push_back(member.name);
  }
  if (holders.empty()) return Ruling{Change{.forgotten_tables = {request.name}}};
  return fail(Errc::conflict, "{0} is still on {1}; run gridfold drop {0} there first, or DROP TABLE {0}", request.name,
              format_list(holders));
}

Result<Ruling> change_standing(const wire::RequestT& request, const Hearing& hearing) {
  GRIDFOLD_TRY(check_from_operator(hearing));
  if (request.order.empty()) return Ruling{standing::remove_job(request.name, hearing.trust)};
  return standing::add_job(request.order, hearing.trust).map([](auto change) { return Ruling{std::move(change)}; });
}

Result<Ruling> pin_voters(const wire::RequestT& request, const Hearing& hearing) {
  GRIDFOLD_TRY(check_from_operator(hearing));
  const Record& record = hearing.trust.record();
  std::set<NodeId> pinned;
  for (const std::uint32_t id : request.nodes) {
    const auto member = record.members.find(NodeId{id});
    if (member == record.members.end() || !member->second.may_vote()) {
      return fail(Errc::bad_input, "{} cannot vote: a voter is no client, can be dialled, and is not metered or cloned",
                  record.name_of(NodeId{id}));
    }
    pinned.insert(member->first);
  }
  if (!pinned.empty() && (pinned.size() % 2 == 0 || pinned.size() > election::kMaxVoters)) {
    return fail(Errc::usage, "name 1, 3 or 5 voters: an even number outlasts no more failures than one fewer");
  }
  return pinned == record.pinned ? Ruling{} : Ruling{Change{.put = {.pinned = std::move(pinned)}, .pins = true}};
}

void add_removal(Change& change, NodeId id, Bytes order, const Record& record) {
  (change.put.former[id] = record.members.at(id)).removal = std::move(order);
  for (const auto& [guest, invitation] : record.invitations) {
    const Result<Order> grant = read_order(invitation.grant);
    if (grant && grant->issuer == id) change.forgotten_invitations.push_back(guest);
  }
}

// A voter that leaves in good standing gives up its vote first, so that the majority is never at risk.
Result<Ruling> remove_member(const wire::RequestT& request, const Hearing& hearing) {
  const Record& record = hearing.trust.record();
  GRIDFOLD_ASSIGN(const Order order, hearing.trust.authorised(request.order, Order::Kind::remove));
  if (!order.brief.empty()) {
    std::vector<RecordKey> withdrawn = open_invitations_for(invited_name(order), record);
    return withdrawn.empty() ? Ruling{} : Ruling{Change{.forgotten_invitations = std::move(withdrawn)}};
  }
  const NodeId id = record.id_of(order.subject);
  if (id == NodeId{}) return Ruling{};
  if (record.voters.contains(id) && hearing.trust.admits(id) && hearing.fleet.is_up(id)) {
    const auto can_follow = [&](const auto& other) {
      return other.first != id && other.second.may_vote() && hearing.fleet.is_up(other.first);
    };
    if (std::ranges::any_of(record.members, can_follow)) return Ruling{.once_no_voter = id};
    return fail(Errc::conflict, "{} is the only node that is up and can vote; join another first", record.name_of(id));
  }
  Change change;
  add_removal(change, id, request.order, record);
  return Ruling{std::move(change)};
}

// The coordinator itself asks only after a recovery, in whose epoch it has forgotten no vote.
Result<Ruling> reincarnate(const wire::RequestT& request, const Hearing& hearing) {
  const Record& record = hearing.trust.record();
  const Member& recorded = record.members.at(hearing.from);
  GRIDFOLD_ASSIGN(const Member about, election::decode_member(request.about));
  if (recorded.gap == about.gap) return Ruling{};
  if (about.incarnation <= recorded.incarnation) return fail(Errc::conflict, "that incarnation is taken; ask again");
  if (record.voters.contains(hearing.from) && hearing.from != hearing.trust.self()) {
    return Ruling{.once_no_voter = hearing.from};
  }
  Member member = recorded;
  member.incarnation = about.incarnation;
  GRIDFOLD_ASSIGN(member, with_report(member, about));
  member.gap = about.gap;
  member.cloned = false;
  return Ruling{Change{.put = {.members = {{hearing.from, std::move(member)}}}}};
}

}  // namespace

Result<Ruling> rule_on(const wire::RequestT& request, const Hearing& hearing) {
  switch (request.kind) {
    case wire::RequestKind::status:
    case wire::RequestKind::read_table:
    case wire::RequestKind::call_roll:
    case wire::RequestKind::read_deletions:
    case wire::RequestKind::read_references:
      return Ruling{};
    case wire::RequestKind::record_deletion:
      return log_deletion(request.order, hearing.trust).map([](auto change) { return Ruling{std::move(change)}; });
    case wire::RequestKind::change_standing:
      return change_standing(request, hearing);
    case wire::RequestKind::define_table:
      return define_table(request, hearing.trust.record());
    case wire::RequestKind::forget_table:
      return forget_table(request, hearing);
    case wire::RequestKind::put_reference:
      return check_from_operator(hearing).and_then([&] { return put_reference(request, hearing.trust.record()); });
    case wire::RequestKind::invite:
      return rule_on_invitation(request, hearing);
    case wire::RequestKind::enrol:
      return rule_on_enrolment(request, hearing);
    case wire::RequestKind::remove:
      return remove_member(request, hearing);
    case wire::RequestKind::pin:
      return pin_voters(request, hearing);
    case wire::RequestKind::reincarnate:
      return reincarnate(request, hearing);
  }
  return fail(Errc::unsupported, "the coordinator runs an older gridfold, which cannot do this; upgrade it");
}

wire::ReplyT reply_to(const wire::RequestT& request, NodeId from, const Record& record) {
  wire::ReplyT reply;
  if (request.kind == wire::RequestKind::enrol) {
    const NodeId id = record.id_of(election::decode_member(request.about)->key);
    reply.state = election::encode_state(id, {record.stamp.term}, record);
  } else if (request.kind == wire::RequestKind::invite) {
    reply.expires = record.invitations.at(*election::decode_key(request.guest)).expires.time_since_epoch().count();
  } else if (request.kind == wire::RequestKind::reincarnate) {
    reply.incarnation = record.members.at(from).incarnation;
  } else if (request.kind == wire::RequestKind::read_deletions) {
    reply.next_deletion = next_deletion(record);
    for (const auto& [number, order] : record.deletions) {
      const Result<Deletion> deletion = read_deletion(order);
      if (deletion && deletion->table == request.name)
        reply.deletions.push_back({{}, number, encode_deletion(*deletion)});
    }
  } else if (request.kind == wire::RequestKind::read_references) {
    reply.definition = pack_references(recorded_references(record, {}), request.versions);
  } else if (const auto table = record.tables.find(request.name); table != record.tables.end()) {
    reply.defined = true;
    reply.definition = table->second;
  }
  return reply;
}

std::optional<Change> evictions(const Trust& trust) {
  const Record& record = trust.record();
  std::map<NodeId, Bytes> leaving = trust.unrecorded_revocations();
  for (const NodeId id : void_admissions(record, recorded_cutoffs(record))) {
    if (record.members.contains(id)) leaving.try_emplace(id);
  }
  leaving.erase(trust.self());
  if (leaving.empty()) return std::nullopt;
  Change change;
  for (auto& [id, order] : leaving) add_removal(change, id, std::move(order), record);
  return change;
}

}  // namespace gridfold
