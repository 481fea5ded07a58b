#include "agent/node/steward.hpp"

#include <algorithm>
#include <array>

#include "agent/node/admission.hpp"
#include "agent/node/replies.hpp"
#include "agent/node/roles.hpp"
#include "agent/node/token.hpp"
#include "schema/letter_case.hpp"
#include "schema/text.hpp"

namespace gridfold {
namespace {

// One order. Each step that returns no error sees to it that `done` is called.
class Errand {
 public:
  Errand(Seat& seat, OrderDone done) : seat_(seat), done_(std::move(done)) {}

  Result<> authorise(const std::string& recovery_key, std::string_view deed) {
    if (recovery_key.empty()) return seat_.trust().check_operates(deed);
    GRIDFOLD_ASSIGN(const SecretKey secret, decode_recovery_key(recovery_key));
    if (recovery_.emplace(secret).key() == record().recovery_key) return {};
    return fail(Errc::bad_input, "that is another cluster's recovery key");
  }

  Result<> invite(const InviteRequest& request) {
    GRIDFOLD_ASSIGN(const MemberRole role, parse_role(request.role));
    const KeyPair guest = KeyPair::generate();
    const Token token{.guest = guest.secret_key, .anchor = anchor_of(record().recovery_key)};
    const Order grant{.kind = Order::Kind::invite,
                      .subject = Signer(guest.secret_key).key(),
                      .role = role,
                      .number = request.replaces ? 1U : 0U,
                      .brief = {request.name.begin(), request.name.end()}};
    seat_.ask({.kind = wire::RequestKind::invite,
               .guest = {guest.public_key.begin(), guest.public_key.end()},
               .valid_for = std::chrono::ceil<std::chrono::seconds>(request.valid_for).count(),
               .order = seat_.trust().sign(grant, recovery_)},
              [token, done = done_](const Result<wire::ReplyT>& reply) {
                done(reply ? token_from(*reply, token) : Failure(reply.error()));
              });
    return {};
  }

  Result<> withdraw(const ClusterOrder& order) {
    if (order.names.size() != 1 || order.names[0].empty()) return fail(Errc::usage, "name one node");
    const std::string& name = order.names[0];
    if (open_invitations_for(name, record()).empty()) {
      return fail(Errc::bad_input, "no invitation for {0} is open; if a node has used one, run gridfold revoke {0}",
                  name);
    }
    const Order withdrawal{.kind = Order::Kind::remove, .brief = {name.begin(), name.end()}};
    return ask({.kind = wire::RequestKind::remove, .order = seat_.trust().sign(withdrawal, recovery_)},
               fmt::format("the invitations for {} are withdrawn", name));
  }

  // The coordinator may be the thief, so every node is told directly.
  Result<> revoke(const ClusterOrder& order) {
    GRIDFOLD_ASSIGN(const NodeId id, node_to_remove(order));
    wire::FleetMessageT message;
    message.revocation = removal_of(id);
    const std::string name = record().name_of(id);
    const std::string outcome = fmt::format("{} is revoked, and cut off{}", name, heirs_of(id));
    seat_.take_revocation(message.revocation);
    for (const auto& [other, member] : record().members) {
      if (other != id && other != seat_.trust().self()) seat_.send(other, message);
    }
    seat_.ask({.kind = wire::RequestKind::remove, .order = message.revocation},
              [name, outcome, done = done_](const Result<wire::ReplyT>& reply) {
                if (reply) return done(outcome);
                done(fail(reply.error().code,
                          "the nodes that this one reaches have cut {} off, but it is not recorded yet: {}; if too few "
                          "voters are left, run gridfold recover",
                          name, reply.error().message));
              });
    return {};
  }

  Result<> retire(const ClusterOrder& order) {
    GRIDFOLD_ASSIGN(const NodeId id, node_to_remove(order));
    return ask({.kind = wire::RequestKind::remove, .order = removal_of(id)}, record().name_of(id) + " is retired");
  }

  Result<> pin(const ClusterOrder& order) {
    wire::RequestT request{.kind = wire::RequestKind::pin};
    for (const std::string& name : order.names) {
      GRIDFOLD_ASSIGN(const NodeId id, member_named(name));
      request.nodes.push_back(raw(id));
    }
    return ask(std::move(request), order.names.empty()
                                       ? "the coordinator chooses the voters"
                                       : format_list(order.names) + " will vote, each once it is up and caught up");
  }

  Result<> forget(const ClusterOrder& order) {
    if (order.names.size() != 1) return fail(Errc::usage, "name one table");
    const std::string table = lower_case(order.names[0]);
    return ask({.kind = wire::RequestKind::forget_table, .name = table},
               fmt::format("the cluster has no key and zone for {}; its next import sets them", table));
  }

  // The wait for a coordinator also gives this node time to fetch the newest record that survives.
  Result<> recover(const ClusterOrder& /*order*/) {
    const Member& own = record().members.at(seat_.trust().self());
    if (!own.stores() || own.dial_out_only) {
      return fail(Errc::bad_input, "{} cannot coordinate; recover on a node that stores and can be dialled", own.name);
    }
    seat_.ask({.kind = wire::RequestKind::read_table}, [errand = *this](const Result<wire::ReplyT>& reply) {
      errand.done_(errand.take_over(reply.has_value()));
    });
    return {};
  }

 private:
  [[nodiscard]] const Record& record() const { return seat_.trust().record(); }

  Result<> ask(wire::RequestT request, std::string outcome) {
    seat_.ask(std::move(request), [outcome = std::move(outcome), done = done_](const Result<wire::ReplyT>& reply) {
      done(reply.map([&](const wire::ReplyT&) { return outcome; }));
    });
    return {};
  }

  [[nodiscard]] Result<NodeId> member_named(const std::string& name) const {
    if (const NodeId id = record().id_of(name); id != NodeId{}) return id;
    std::vector<std::string> names;
    for (const auto& [id, member] : record().members) names.push_back(member.name);
    return fail(Errc::bad_input, "the cluster has no node named {}; {}", name, suggest(name, names, "nodes"));
  }

  [[nodiscard]] Result<NodeId> node_to_remove(const ClusterOrder& order) const {
    if (order.names.size() != 1) return fail(Errc::usage, "name one node");
    GRIDFOLD_ASSIGN(const NodeId id, member_named(order.names[0]));
    if (id != seat_.trust().self()) return id;
    return fail(Errc::bad_input, "a node cannot remove itself; run this on another operator");
  }

  [[nodiscard]] Bytes removal_of(NodeId id) const {
    const NodeId cutoff = seat_.trust().standing().proven;
    return seat_.trust().sign(
        {.kind = Order::Kind::remove, .subject = record().members.at(id).key, .number = raw(cutoff)}, recovery_);
  }

  [[nodiscard]] std::string heirs_of(NodeId inviter) const {
    std::vector<std::string> names;
    for (const auto& [id, member] : record().members) {
      const Result<Order> grant = read_order(member.grant);
      if (grant && grant->issuer == inviter && id <= seat_.trust().standing().proven) names.push_back(member.name);
    }
    return names.empty() ? "" : fmt::format("; it invited {}: revoke any that you do not know", format_list(names));
  }

  [[nodiscard]] Result<std::string> take_over(bool was_answered) const {
    election::Election& election = seat_.election();
    if (was_answered) {
      return fail(Errc::conflict, "the cluster has a coordinator, {}, and needs no recovery",
                  record().name_of(election.leader().value_or(NodeId{})));
    }
    Bytes order = seat_.trust().sign({.kind = Order::Kind::recover, .number = election.recovery_epoch()}, recovery_);
    seat_.carry_out(election.recover(EventLoop::now(), std::move(order)));
    return fmt::format("{} coordinates now; retire or replace the nodes that are lost",
                       record().name_of(seat_.trust().self()));
  }

  Seat& seat_;
  OrderDone done_;
  std::optional<Signer> recovery_;
};

struct ErrandKind {
  std::string_view action;
  std::string_view deed;
  Result<> (Errand::*start)(const ClusterOrder&);
};

constexpr std::array<ErrandKind, 6> kErrandKinds{{{"revoke", "revoke", &Errand::revoke},
                                                  {"retire", "retire a node", &Errand::retire},
                                                  {"withdraw", "withdraw an invitation", &Errand::withdraw},
                                                  {"pin", "pin the voters", &Errand::pin},
                                                  {"forget", "forget a table", &Errand::forget},
                                                  {"recover", "recover the cluster", &Errand::recover}}};

}  // namespace

void order_invitation(Seat& seat, const InviteRequest& request, const OrderDone& done) {
  Errand errand(seat, done);
  const Result<> begun =
      errand.authorise(request.recovery_key, "invite").and_then([&] { return errand.invite(request); });
  if (!begun) done(Failure(begun.error()));
}

void order_change(Seat& seat, const ClusterOrder& order, const OrderDone& done) {
  const auto* kind = std::ranges::find(kErrandKinds, order.action, &ErrandKind::action);
  if (kind == kErrandKinds.end()) {
    return done(fail(Errc::usage, "\"action\" must be revoke, retire, withdraw, pin, forget or recover"));
  }
  Errand errand(seat, done);
  const Result<> begun =
      errand.authorise(order.recovery_key, kind->deed).and_then([&] { return (errand.*kind->start)(order); });
  if (!begun) done(Failure(begun.error()));
}

}  // namespace gridfold
