// Encrypted messages between members, addressed by node id. Every call and callback is on the event loop's thread.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "agent/net/event_loop.hpp"
#include "agent/net/keys.hpp"
#include "schema/ids.hpp"
#include "schema/result.hpp"
#include "schema/units.hpp"

namespace gridfold {

// Whose message it is. These numbers cross the network: add at the end. `relay` is the network's own.
enum class Topic : std::uint8_t { relay, election, fleet, jobs, copies, desk };

// `control` and `bulk` each deliver once and in order, through reconnections, until `on_lost`; there is no order
// between the two. A bulk message never holds up the others by more than a small chunk or two.
enum class Lane : std::uint8_t {
  lossy,  // Small and soon stale, such as heartbeats: dropped rather than queued, or if over 64 KiB.
  control,
  bulk,
};

// Names a message that has been sent, among all of this node's.
enum class Ticket : std::uint64_t {};

struct Peer {
  NodeId id{};
  PublicKey key{};
  std::string address;  // HOST:PORT, or empty where it only dials out.
};

enum class DialFailure : std::uint8_t {
  unreachable,
  refused,   // The peer does not know our key.
  stranger,  // Something else is there: a node with another key, or another program.
  broken,    // After it had succeeded.
};

struct NetworkOptions {
  NodeId self{};
  KeyPair keys;
  std::string listen;     // HOST:PORT, or empty to open no port.
  std::string dial_from;  // The local IP address that connections leave from; empty lets the system choose.
};

struct NetworkEvents {
  std::function<void(NodeId from, Topic topic, Bytes message)> on_message;

  // Control and bulk messages to or from the peer may have been lost: it restarted, it gave up on us, or what we sent
  // went unacknowledged for too long. Later messages start afresh.
  std::function<void(NodeId peer)> on_lost;

  // A request from the holder of a guest key. `reply` may be kept and called later, at most once.
  std::function<void(const PublicKey& guest, Bytes request, std::function<void(Bytes)> reply)> on_guest;
};

class Network {
 public:
  // Fails, naming the address, where it cannot listen.
  [[nodiscard]] static Result<std::unique_ptr<Network>> open(EventLoop& loop, NetworkOptions options,
                                                             NetworkEvents events);
  virtual ~Network() = default;

  // Only these keys can connect. Peers are dialled when there is something to send. Guests reach only `on_guest`.
  // A peer that is left out loses its connections and tunnels at once, and nothing is relayed for it.
  virtual void admit(std::vector<Peer> peers, std::vector<PublicKey> guests) = 0;

  // The peer through which to reach those that cannot be dialled. It serves only while both ends are connected to it.
  virtual void set_relay(std::optional<NodeId> relay) = 0;

  // `to` is another node, and `message` at most kMaxMessageBytes. On the control and bulk lanes `on_settled`, if given,
  // is called once, later, when the message has been acknowledged or given up: senders of much data pace by it.
  // Messages to a node that is not admitted yet wait for it, as for one that is down.
  virtual Ticket send(NodeId to, Topic topic, Lane lane, Bytes message, std::function<void()> on_settled) = 0;

  // Sends no more of a bulk message. It then arrives whole or not at all, and is settled as any other.
  virtual void cancel(NodeId to, Ticket ticket) = 0;

  // Measures the round trip to `peer` and the rate towards it, with made-up bytes that yield to real ones.
  // `on_done` is called once, with the bytes spent, which stay under `max_bytes`.
  virtual void probe(NodeId peer, std::uint64_t max_bytes, std::function<void(std::uint64_t spent)> on_done) = 0;

  [[nodiscard]] virtual std::vector<LinkMeasurement> measurements() const = 0;  // Of direct links.

  // How far the monotonic clock of `peer` is ahead of this node's, to within half a round trip.
  [[nodiscard]] virtual std::optional<Duration> clock_ahead(NodeId peer) const = 0;

  // When anything last came from `peer`, on any lane.
  [[nodiscard]] virtual std::optional<Instant> last_heard(NodeId peer) const = 0;
  [[nodiscard]] virtual bool is_connected(NodeId peer) const = 0;
  // Its connection broke or fell silent, and no other has worked for some seconds.
  [[nodiscard]] virtual bool is_failing(NodeId peer) const = 0;

  // Why the latest dial of `peer` failed, if it did. `check_address` dials one that has so far only called.
  [[nodiscard]] virtual std::optional<DialFailure> dial_failure(NodeId peer) const = 0;
  [[nodiscard]] virtual bool check_address(NodeId peer) = 0;  // False where too many dials are under way.

  // All sent and received since `open`, as a carrier counts it. It errs high, but misses what TCP sends twice.
  [[nodiscard]] virtual std::uint64_t billed_bytes() const = 0;
};

// Roughly what a message costs on the wire above TCP, with framing, encryption and acknowledgements.
[[nodiscard]] std::uint64_t wire_bytes(std::size_t message_bytes);

// One request of at most 64 KiB to `host` with a guest key, blocking. `host.id` is not used. Errc::bad_input means that
// the host refused the key, and Errc::missing_node that it was not reached or did not answer.
[[nodiscard]] Result<Bytes> ask_as_guest(const Peer& host, const KeyPair& guest, ByteView request,
                                         const std::string& dial_from, Duration timeout);

}  // namespace gridfold
