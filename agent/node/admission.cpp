#include "agent/node/admission.hpp"

#include "agent/node/addresses.hpp"
#include "agent/node/roles.hpp"
#include "agent/node/self_report.hpp"
#include "schema/limits.hpp"
#include "schema/text.hpp"

namespace gridfold {
namespace {

constexpr std::chrono::days kMaxValidity{366};  // A token is a secret, and a forgotten one should not work for ever.
constexpr std::uint32_t kMaxNodesEver = kMaxNodes + 1024;  // Former members stay in the record, which is one message.

constexpr std::string_view kInviteAgain = "run `gridfold invite` on an operator for a new one";

Result<> check_room(const Record& record) {
  if (record.members.size() < kMaxNodes && raw(record.last_id()) < kMaxNodesEver) return {};
  return fail(Errc::limit, "a cluster has at most {} nodes, and {} with its former ones; found another",
              format_count(kMaxNodes), format_count(kMaxNodesEver));
}

// The member of that name, or else the last to have had it: a stolen gateway is revoked long before it is replaced.
NodeId last_named(const std::string& name, const Record& record) {
  if (const NodeId id = record.id_of(name); id != NodeId{}) return id;
  NodeId last{};
  for (const auto& [id, former] : record.former) {
    if (former.name == name) last = id;
  }
  return last;
}

// A name that has been a node's is given again only on an operator's word, since that node may have been stolen.
Result<> check_invited_name(const Order& grant, const Record& record) {
  const std::string name = invited_name(grant);
  if (name.empty()) return {};
  if (const auto problem = name_problem(name)) return fail(Errc::usage, "the name {}", *problem);
  const NodeId holder = last_named(name, record);
  if (may_replace(grant, name)) {
    if (holder != NodeId{}) return {};
    return fail(Errc::bad_input, "the cluster has no node named {} to replace", name);
  }
  if (holder == NodeId{}) return {};
  return fail(Errc::conflict, "{0} {1}; only gridfold invite --replace {0} lets another node have that name", name,
              record.members.contains(holder) ? "is in the cluster already" : "was removed from the cluster");
}

Result<> check_terms(const Order& grant, const std::string& name, bool replaces, const Record& record) {
  const std::string invited = invited_name(grant);
  if (invited.empty() || (name == invited && replaces == may_replace(grant, name))) {
    return check_invited_name(grant, record);
  }
  return fail(Errc::bad_input, "the invitation holds only for join {} {}",
              may_replace(grant, invited) ? "--replace" : "--name", invited);
}

Result<> check_name(const Member& newcomer, bool replaces, const Hearing& hearing) {
  const Record& record = hearing.trust.record();
  const NodeId holder = last_named(newcomer.name, record);
  const bool is_member = record.members.contains(holder);
  if (!replaces) {
    if (!is_member) return {};
    return fail(Errc::conflict,
                "the cluster has a node named {0} already; join with another --name, or with --replace {0} if that "
                "one is dead",
                newcomer.name);
  }
  if (holder == NodeId{}) return fail(Errc::bad_input, "the cluster has no node named {} to replace", newcomer.name);
  if (is_member && hearing.fleet.is_up(holder)) {
    return fail(Errc::conflict, "{} is up, and only a node that is down can be replaced", newcomer.name);
  }
  if (const MemberRole role = record.find(holder)->role; role != newcomer.role) {
    return fail(Errc::conflict, "replacing {} takes an invitation with --role {}", newcomer.name, role_name(role));
  }
  return {};
}

Result<Change> admit_newcomer(const Member& about, bool replaces, const Bytes& grant, const Hearing& hearing) {
  const Record& record = hearing.trust.record();
  GRIDFOLD_ASSIGN(const Order order, hearing.trust.authorised(grant, Order::Kind::invite));
  GRIDFOLD_ASSIGN(Member member, with_report({.name = about.name,
                                              .key = about.key,
                                              .role = order.role,
                                              .signer = about.signer,
                                              .grant = grant,
                                              .claim = about.claim},
                                             about));
  GRIDFOLD_TRY(check_terms(order, member.name, replaces, record));
  GRIDFOLD_TRY(check_name(member, replaces, hearing));
  GRIDFOLD_TRY(check_room(record));
  for (const auto& [id, former] : record.former) {
    if (former.key != member.key) continue;
    return fail(Errc::conflict, "this folder's key is that of {}, which was removed; delete node.key, and join again",
                former.name);
  }
  const NodeId id{raw(record.last_id()) + 1};
  Change change;
  if (replaces) {
    member.replaces = last_named(member.name, record);
    change = {.put = {.former = {{member.replaces, *record.find(member.replaces)}}, .pinned = record.pinned}};
    change.pins = record.pinned.contains(member.replaces) && change.put.pinned.insert(id).second;
  }
  change.put.members[id] = std::move(member);
  return change;
}

}  // namespace

Result<Ruling> rule_on_invitation(const wire::RequestT& request, const Hearing& hearing) {
  const Record& record = hearing.trust.record();
  GRIDFOLD_ASSIGN(const RecordKey guest, election::decode_key(request.guest));
  GRIDFOLD_ASSIGN(const Order grant, hearing.trust.authorised(request.order, Order::Kind::invite));
  if (record.invitations.contains(guest)) return Ruling{};
  GRIDFOLD_TRY(check_invited_name(grant, record));
  const std::chrono::seconds valid_for(request.valid_for);
  if (valid_for.count() < 1 || valid_for > kMaxValidity) {
    return fail(Errc::usage, "an invitation must be valid for between 1 second and {} days", kMaxValidity.count());
  }
  Change change{.put = {.invitations = {{guest, {.expires = hearing.now + valid_for, .grant = request.order}}}}};
  for (const auto& [key, invitation] : record.invitations) {
    if (!may_connect(invitation, record, hearing.now)) change.forgotten_invitations.push_back(key);
  }
  if (record.invitations.size() - change.forgotten_invitations.size() >= kMaxNodes) {
    return fail(Errc::limit, "{} invitations are open; use one, or wait until one expires", format_count(kMaxNodes));
  }
  return Ruling{std::move(change)};
}

Result<Ruling> rule_on_enrolment(const wire::RequestT& request, const Hearing& hearing) {
  const Record& record = hearing.trust.record();
  GRIDFOLD_ASSIGN(const RecordKey guest, election::decode_key(request.guest));
  GRIDFOLD_ASSIGN(const Member about, election::decode_member(request.about));
  if (const auto problem = name_problem(about.name)) return fail(Errc::bad_input, "name {}", *problem);

  // The key is known where an earlier join was recorded but its answer was lost.
  NodeId id = record.id_of(about.key);
  if (id != NodeId{} && record.members.at(id).name != about.name) {
    return fail(Errc::conflict, "an earlier join enrolled this folder as {0}; join again with --name {0}",
                record.members.at(id).name);
  }
  if (id != NodeId{} && record.members.at(id).incarnation > 0) {
    return fail(Errc::conflict, "this folder has run as {0} before; delete node.key, and join with --replace {0}",
                about.name);
  }
  const auto found = record.invitations.find(guest);
  Invitation invitation = found == record.invitations.end() ? Invitation{} : found->second;
  if (invitation.used_by != NodeId{} && invitation.used_by != id) {
    return fail(Errc::conflict, "the invitation has been used, by {}; {}", record.name_of(invitation.used_by),
                kInviteAgain);
  }
  if (invitation.expires <= hearing.now) return fail(Errc::bad_input, "the invitation has expired; {}", kInviteAgain);
  if (invitation.used_by != NodeId{}) return Ruling{};

  Change change;
  if (id == NodeId{}) {
    GRIDFOLD_ASSIGN(change, admit_newcomer(about, request.replaces, invitation.grant, hearing));
    id = change.put.members.begin()->first;
  }
  invitation.used_by = id;
  change.put.invitations[guest] = std::move(invitation);
  return Ruling{std::move(change)};
}

std::vector<RecordKey> open_invitations_for(std::string_view name, const Record& record) {
  std::vector<RecordKey> guests;
  for (const auto& [guest, invitation] : record.invitations) {
    const Result<Order> grant = read_order(invitation.grant);
    if (grant && invitation.used_by == NodeId{} && invited_name(*grant) == name) guests.push_back(guest);
  }
  return guests;
}

bool may_connect(const Invitation& invitation, const Record& record, WallTime now) {
  const auto user = record.members.find(invitation.used_by);
  const bool is_needed =
      invitation.used_by == NodeId{} || (user != record.members.end() && user->second.incarnation == 0);
  return is_needed && now < invitation.expires;
}

}  // namespace gridfold
