// The way to one peer through relays: calls, answers, and which tunnel carries the frames. It has no socket or clock.
#pragma once

#include <cstdint>
#include <optional>

#include "agent/net/frame.hpp"
#include "agent/net/tunnel.hpp"

namespace gridfold::net {

// A parcel for the peer, and the relay to hand it to.
struct Posting {
  NodeId relay{};
  Parcel parcel;
};

struct DetourNews {
  bool opened = false;  // Frames leave by a new tunnel from now on.
  bool closed = false;  // The tunnel in use is gone, or the call has failed.
  std::optional<Bytes> frame;
  std::optional<Posting> reply;
};

class Detour {
 public:
  // `own` outlives this.
  Detour(const KeyPair& own, NodeId peer, const PublicKey& peer_key) : own_(own), peer_(peer), peer_key_(peer_key) {}
  Detour(const Detour&) = delete;
  Detour& operator=(const Detour&) = delete;

  [[nodiscard]] Posting call(NodeId relay);
  [[nodiscard]] DetourNews receive(NodeId relay, const Parcel& parcel);
  [[nodiscard]] Posting wrap(ByteView frame);  // Needs `is_open`.
  void hang_up();  // A call that has only been answered stands: its caller does not know yet.

  [[nodiscard]] bool is_open() const { return in_use_ != nullptr; }
  [[nodiscard]] bool is_calling() const { return called_ && !called_->tunnel.has_keys(); }

 private:
  struct Way {
    NodeId relay{};
    std::uint32_t number = 0;
    Tunnel tunnel;
  };

  [[nodiscard]] DetourNews take_call(NodeId relay, const Parcel& parcel);
  [[nodiscard]] DetourNews take_frame(std::optional<Way>& way, const Parcel& parcel);
  [[nodiscard]] std::optional<Way>* find(NodeId relay, std::uint32_t number);
  [[nodiscard]] Posting posting(NodeId relay, std::uint32_t number, ParcelKind kind, Bytes data) const;

  const KeyPair& own_;
  NodeId peer_;
  PublicKey peer_key_;

  // When both nodes call at once, each may send in one tunnel and receive in the other.
  std::optional<Way> called_;
  std::optional<Way> offered_;  // Anyone may have made the call, so it counts only once a frame opens.
  std::optional<Way> accepted_;
  Way* in_use_ = nullptr;
};

}  // namespace gridfold::net
