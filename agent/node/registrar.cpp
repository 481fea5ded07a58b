#include "agent/node/registrar.hpp"

#include <algorithm>

#include "agent/node/addresses.hpp"
#include "coordinator/election/codec.hpp"
#include "schema/limits.hpp"
#include "schema/text.hpp"

namespace gridfold {
namespace {

using Kind = wire::RequestKind;
using Ruling = Result<std::optional<Change>>;

constexpr std::chrono::days kMaxValidity{366};  // A token is a secret, and a forgotten one should not work for ever.
constexpr std::chrono::days kSpentInvitationKept{1};  // Past its expiry, so that its holder can be told why it fails.

// With kMaxNodes members and as many invitations, these keep the record within one message.
constexpr std::size_t kMaxTables = 1024;
constexpr std::size_t kMaxDefinitionBytes = 4 * kMegabyte;  // Of all tables together.

constexpr std::string_view kInviteAgain = "run `gridfold invite` on a member for a new one";

Ruling define_table(const wire::RequestT& request, const Record& record) {
  if (record.tables.contains(request.name)) return std::nullopt;
  if (request.name.size() > kMaxNameBytes) {
    return fail(Errc::limit, "a table's name may take {} bytes; use a shorter one", kMaxNameBytes);
  }
  std::size_t bytes = request.definition.size();
  for (const auto& [name, definition] : record.tables) bytes += definition.size();
  if (record.tables.size() >= kMaxTables || bytes > kMaxDefinitionBytes) {
    return fail(Errc::limit, "a cluster has at most {} tables, described in {}; import into one that it has",
                format_count(kMaxTables), format_bytes(kMaxDefinitionBytes));
  }
  return Change{.put = {.tables = {{request.name, request.definition}}}};
}

Ruling invite(const wire::RequestT& request, const Record& record, WallTime now) {
  GRIDFOLD_ASSIGN(const RecordKey guest, election::decode_key(request.guest));
  if (record.invitations.contains(guest)) return std::nullopt;
  const std::chrono::seconds valid_for(request.valid_for);
  if (valid_for.count() < 1 || valid_for > kMaxValidity) {
    return fail(Errc::usage, "an invitation must be valid for between 1 second and {} days", kMaxValidity.count());
  }
  const bool is_full = record.invitations.size() >= kMaxNodes;
  Change change{.put = {.invitations = {{guest, {now + valid_for}}}}};
  for (const auto& [key, invitation] : record.invitations) {
    const bool is_spent = invitation.used_by != NodeId{} || invitation.expires <= now;
    if (invitation.expires < now - kSpentInvitationKept || (is_full && is_spent)) {
      change.forgotten_invitations.push_back(key);
    }
  }
  if (is_full && change.forgotten_invitations.empty()) {
    return fail(Errc::limit, "{} invitations are open; use one, or wait until one expires", format_count(kMaxNodes));
  }
  return change;
}

// Zero where there is none.
template <class Predicate>
NodeId find_member(const Record& record, Predicate matches) {
  const auto found = std::ranges::find_if(record.members, [&](const auto& entry) { return matches(entry.second); });
  return found == record.members.end() ? NodeId{} : found->first;
}

NodeId owner_of_key(const Record& record, ByteView key) {
  return find_member(record, [key](const Member& member) { return std::ranges::equal(member.key, key); });
}

Result<NodeId> id_for_newcomer(const std::string& name, const Record& record) {
  if (find_member(record, [&](const Member& member) { return member.name == name; }) != NodeId{}) {
    return fail(Errc::conflict, "the cluster has a node named {} already; join with another --name", name);
  }
  if (record.members.size() >= kMaxNodes) {
    return fail(Errc::limit, "a cluster has at most {} nodes; found another", format_count(kMaxNodes));
  }
  return NodeId{raw(record.members.rbegin()->first) + 1};
}

Ruling enrol(const wire::RequestT& request, const Record& record, WallTime now) {
  GRIDFOLD_ASSIGN(const RecordKey guest, election::decode_key(request.guest));
  GRIDFOLD_ASSIGN(const RecordKey key, election::decode_key(request.key));
  if (const auto problem = name_problem(request.name)) return fail(Errc::bad_input, "name {}", *problem);
  if (const auto problem = advertise_problem(request.address)) return fail(Errc::bad_input, "advertise {}", *problem);

  // The key is known where an earlier join was recorded but its answer was lost.
  NodeId id = owner_of_key(record, key);
  if (id != NodeId{} && record.members.at(id).name != request.name) {
    return fail(Errc::conflict, "an earlier join enrolled this folder as {0}; join again with --name {0}",
                record.members.at(id).name);
  }
  const auto found = record.invitations.find(guest);
  const Invitation invitation = found == record.invitations.end() ? Invitation{} : found->second;
  if (const auto user = record.members.find(invitation.used_by); user != record.members.end()) {
    if (user->first == id && now < invitation.expires) return std::nullopt;
    return fail(Errc::conflict, "the invitation has been used, by {}; {}", user->second.name, kInviteAgain);
  }
  if (invitation.expires <= now) return fail(Errc::bad_input, "the invitation has expired; {}", kInviteAgain);

  Change change;
  if (id == NodeId{}) {
    GRIDFOLD_ASSIGN(id, id_for_newcomer(request.name, record));
    change.put.members[id] = {request.name, key, request.address};
  }
  change.put.invitations[guest] = {invitation.expires, id};
  return change;
}

}  // namespace

Ruling rule_on(const wire::RequestT& request, const Record& record, WallTime now) {
  switch (request.kind) {
    case Kind::status:
    case Kind::read_table:
      return std::nullopt;
    case Kind::define_table:
      return define_table(request, record);
    case Kind::invite:
      return invite(request, record, now);
    case Kind::enrol:
      return enrol(request, record, now);
  }
  return fail(Errc::unsupported, "the coordinator runs an older gridfold, which cannot do this; upgrade it");
}

wire::ReplyT reply_to(const wire::RequestT& request, const Record& record) {
  wire::ReplyT reply;
  if (request.kind == Kind::enrol) {
    reply.state = election::encode_state(owner_of_key(record, request.key), {record.stamp.term}, record);
  } else if (request.kind == Kind::invite) {
    reply.expires =
        record.invitations.at(election::decode_key(request.guest).value()).expires.time_since_epoch().count();
  } else if (const auto table = record.tables.find(request.name); table != record.tables.end()) {
    reply.defined = true;
    reply.definition = table->second;
  }
  return reply;
}

}  // namespace gridfold
