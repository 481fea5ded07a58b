#include "agent/net/detour.hpp"

#include <sodium.h>

#include <cassert>
#include <utility>

namespace gridfold::net {

Posting Detour::call(NodeId relay) {
  assert(!is_open());
  called_ = Way{relay, randombytes_random(), Tunnel(TunnelEnd::caller)};
  return posting(relay, called_->number, ParcelKind::call, called_->tunnel.greeting());
}

DetourNews Detour::receive(NodeId relay, const Parcel& parcel) {
  if (parcel.kind == ParcelKind::call) return take_call(relay, parcel);
  std::optional<Way>* found = find(relay, parcel.tunnel);
  if (found == nullptr || !*found) {
    if (parcel.kind != ParcelKind::frame) return {};
    return {.reply = posting(relay, parcel.tunnel, ParcelKind::closed, {})};
  }
  if (parcel.kind == ParcelKind::frame) return take_frame(*found, parcel);
  Way& way = **found;
  if (parcel.kind == ParcelKind::answer) {
    if (!way.tunnel.take_greeting(parcel.data, own_, peer_key_)) return {};
    in_use_ = &way;
    return {.opened = true};
  }
  const bool closed = is_open() ? in_use_ == &way : found == &called_;
  if (closed) in_use_ = nullptr;
  found->reset();
  return {.closed = closed};
}

DetourNews Detour::take_call(NodeId relay, const Parcel& parcel) {
  Way way{relay, parcel.tunnel, Tunnel(TunnelEnd::answerer)};
  if (!way.tunnel.take_greeting(parcel.data, own_, peer_key_)) return {};
  offered_ = way;
  return {.reply = posting(relay, way.number, ParcelKind::answer, way.tunnel.greeting())};
}

DetourNews Detour::take_frame(std::optional<Way>& way, const Parcel& parcel) {
  assert(way);
  std::optional<Bytes> frame = way->tunnel.open(parcel.data);
  const bool opened = frame && &way == &offered_;
  if (opened) in_use_ = &accepted_.emplace(*way);
  if (opened) offered_.reset();
  return {.opened = opened, .frame = std::move(frame)};
}

Posting Detour::wrap(ByteView frame) {
  assert(is_open());
  return posting(in_use_->relay, in_use_->number, ParcelKind::frame, in_use_->tunnel.seal(frame));
}

void Detour::hang_up() {
  called_ = accepted_ = std::nullopt;
  in_use_ = nullptr;
}

std::optional<Detour::Way>* Detour::find(NodeId relay, std::uint32_t number) {
  for (std::optional<Way>* way : {&called_, &accepted_, &offered_}) {
    if (*way && (*way)->relay == relay && (*way)->number == number) return way;
  }
  return nullptr;
}

Posting Detour::posting(NodeId relay, std::uint32_t number, ParcelKind kind, Bytes data) const {
  return {relay, {.peer = raw(peer_), .tunnel = number, .kind = kind, .data = std::move(data)}};
}

}  // namespace gridfold::net
