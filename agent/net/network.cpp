#include "agent/net/network.hpp"

#include <algorithm>
#include <cassert>
#include <functional>
#include <map>
#include <utility>

#include "agent/net/relay.hpp"
#include "agent/net/remote.hpp"
#include "schema/limits.hpp"
#include "schema/wire.hpp"

namespace gridfold {
namespace net {
namespace {

// One for each peer, and two more for each dial under way. A dial that finds none left is tried again.
constexpr int kMaxSockets = kMaxNodes + 1024;

class ZmqNetwork final : public Network {
 public:
  ZmqNetwork(EventLoop& loop, NetworkOptions options, NetworkEvents events)
      : host_(new Host{loop, std::move(options), std::move(events), {}, zmq::context_t(1, kMaxSockets)}),
        relay_(std::bind_front(&ZmqNetwork::send_parcel, this)) {
    host_->post = [this](const Posting& posting) { return send_parcel(posting.relay, posting.parcel, {}); };
    host_->on_parcel = std::bind_front(&ZmqNetwork::take_parcel, this);
    if (host_->options.listen.empty()) return;
    host_->listener = std::make_unique<Listener>(loop, host_->context, host_->options.keys, host_->options.listen,
                                                 ListenerEvents{
                                                     .admits =
                                                         [this](const PublicKey& key) {
                                                           host_->billed_bytes += kBilledForHandshake;
                                                           return ids_.contains(key) || is_guest(key);
                                                         },
                                                     .on_frame = [this](const PublicKey& key, const Caller& caller,
                                                                        ByteView bytes) { take(key, caller, bytes); },
                                                     .on_hang_up =
                                                         [this](int descriptor) {
                                                           for (const auto& [id, remote] : remotes_)
                                                             remote->caller_hung_up(descriptor);
                                                         },
                                                 });
  }

  void admit(std::vector<Peer> peers, std::vector<PublicKey> guests) override {
    std::erase_if(peers, [this](const Peer& peer) { return peer.id == host_->options.self; });
    std::ranges::sort(peers, {}, &Peer::id);
    peers_ = std::move(peers);
    guests_ = std::move(guests);
    ids_.clear();
    for (const Peer& peer : peers_) ids_.emplace(peer.key, peer.id);
    for (const auto& [id, remote] : remotes_) remote->set_peer(find_peer(id));
  }

  void set_relay(std::optional<NodeId> relay) override { host_->relay = relay; }

  Ticket send(NodeId to, Topic topic, Lane lane, Bytes message, std::function<void()> on_settled) override {
    assert(message.size() <= kMaxMessageBytes);
    const Ticket ticket{++messages_sent_};
    remote(to).send(lane, {topic, std::move(message), ticket}, std::move(on_settled));
    return ticket;
  }

  void cancel(NodeId to, Ticket ticket) override { remote(to).cancel(ticket); }

  void probe(NodeId peer, std::uint64_t max_bytes, std::function<void(std::uint64_t)> on_done) override {
    remote(peer).probe(max_bytes, std::move(on_done));
  }

  [[nodiscard]] std::vector<LinkMeasurement> measurements() const override {
    std::vector<LinkMeasurement> all;
    for (const auto& [id, remote] : remotes_) {
      const auto round_trip = remote->link().round_trip();
      if (!round_trip || remote->link().route() != Route::direct || !find_peer(id)) continue;
      all.push_back({id, *round_trip, remote->link().rate()});
    }
    return all;
  }

  [[nodiscard]] std::optional<Duration> clock_ahead(NodeId peer) const override {
    const Remote* found = find_remote(peer);
    return found == nullptr ? std::nullopt : found->link().clock_ahead();
  }

  [[nodiscard]] std::optional<Instant> last_heard(NodeId peer) const override {
    const Remote* found = find_remote(peer);
    return found == nullptr ? std::nullopt : found->link().last_heard();
  }

  [[nodiscard]] bool is_connected(NodeId peer) const override {
    const Remote* found = find_remote(peer);
    return found != nullptr && found->link().is_up();
  }

  [[nodiscard]] bool is_failing(NodeId peer) const override {
    const Remote* found = find_remote(peer);
    return found != nullptr && found->link().is_failing(EventLoop::now());
  }

  [[nodiscard]] std::optional<DialFailure> dial_failure(NodeId peer) const override {
    const Remote* found = find_remote(peer);
    return found == nullptr ? std::nullopt : found->dial_failure();
  }

  bool check_address(NodeId peer) override { return remote(peer).check_address(); }
  [[nodiscard]] std::uint64_t billed_bytes() const override { return host_->billed_bytes; }

 private:
  [[nodiscard]] Remote* find_remote(NodeId id) const {
    const auto found = remotes_.find(id);
    return found == remotes_.end() ? nullptr : found->second.get();
  }

  [[nodiscard]] bool is_guest(const PublicKey& key) const { return std::ranges::count(guests_, key) > 0; }

  [[nodiscard]] std::optional<Peer> find_peer(NodeId id) const {
    const auto found = std::ranges::lower_bound(peers_, id, {}, &Peer::id);
    if (found == peers_.end() || found->id != id) return std::nullopt;
    return *found;
  }

  Remote& remote(NodeId id) {
    assert(id != host_->options.self);
    std::shared_ptr<Remote>& remote = remotes_[id];
    if (!remote) {
      remote = std::make_shared<Remote>(*host_, id);
      remote->set_peer(find_peer(id));
    }
    return *remote;
  }

  // The key is looked up for every frame, since a connection can outlast its admission.
  void take(const PublicKey& key, const Caller& caller, ByteView bytes) {
    host_->billed_bytes += billed_for(bytes.size());
    auto frame = decode(bytes);
    if (!frame) return;
    if (frame->cargo == Cargo::guest) {
      if (is_guest(key)) host_->events.on_guest(key, std::move(frame->data), replier(caller));
    } else if (const auto id = ids_.find(key); id != ids_.end()) {
      remote(id->second).heard_from(caller, *frame);
    } else {
      host_->listener->cut(caller);
    }
  }

  // On the control lane: behind a long bulk message, the tunnel would seem to have fallen silent.
  bool send_parcel(NodeId to, const Parcel& parcel, std::function<void()> on_settled) {
    Remote* next = find_remote(to);
    if (next == nullptr || !next->is_direct()) return false;
    next->send(Lane::control, {Topic::relay, pack(parcel)}, std::move(on_settled));
    return true;
  }

  void take_parcel(NodeId from, ByteView bytes) {
    std::optional<Parcel> parcel = decode_parcel(bytes);
    if (!parcel) return;
    if (!parcel->passed_on) return relay_.pass_on(from, std::move(*parcel));
    if (const NodeId sender{parcel->peer}; sender != from && find_peer(sender))
      remote(sender).heard_through(from, *parcel);
  }

  [[nodiscard]] std::function<void(Bytes)> replier(const Caller& caller) const {
    return [weak = std::weak_ptr(host_), caller](const Bytes& reply) {
      const auto host = weak.lock();
      if (host && host->listener->send(caller, encode_for_guest(reply))) host->billed_bytes += billed_for(reply.size());
    };
  }

  std::shared_ptr<Host> host_;
  Relay relay_;
  std::vector<Peer> peers_;  // By id.
  std::vector<PublicKey> guests_;
  std::map<PublicKey, NodeId> ids_;
  std::map<NodeId, std::shared_ptr<Remote>> remotes_;  // Those ever spoken to.
  std::uint64_t messages_sent_ = 0;
};

}  // namespace
}  // namespace net

Result<std::unique_ptr<Network>> Network::open(EventLoop& loop, NetworkOptions options, NetworkEvents events) {
  const std::string address = options.listen;
  try {
    return std::make_unique<net::ZmqNetwork>(loop, std::move(options), std::move(events));
  } catch (const zmq::error_t& error) {
    if (error.num() == EADDRINUSE) {
      return fail(Errc::io,
                  "cannot listen on {}: the port is in use; stop what holds it, or set another port for listen in "
                  "gridfold.toml",
                  address);
    }
    return fail(Errc::io, "cannot listen on {}: {}; give one of this machine's IP addresses, or 0.0.0.0, and a port",
                address, error.what());
  }
}

}  // namespace gridfold
