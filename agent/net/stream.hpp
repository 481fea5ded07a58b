// The two ends of a reliable lane: messages laid end to end as one stream of bytes, cut into pieces anywhere.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <vector>

#include "agent/net/frame.hpp"
#include "agent/net/network.hpp"

namespace gridfold::net {

using Callbacks = std::vector<std::function<void()>>;

struct Message {
  Topic topic{};
  Bytes bytes;
  Ticket ticket{};  // Known to the sender alone.
};

class Outbox {
 public:
  void push(Message message, std::function<void()> on_settled);

  // The message keeps its place in the stream, and the peer is told to skip what is left of it.
  void cancel(Ticket ticket);

  [[nodiscard]] bool empty() const { return queue_.empty(); }
  [[nodiscard]] bool has_unsent() const { return sent_ < end_; }
  [[nodiscard]] std::uint64_t unacknowledged_bytes() const { return sent_ - acknowledged_; }

  // Puts the next piece into `frame`. Needs `has_unsent`.
  void cut(std::uint32_t max_bytes, Frame& frame);

  // The peer has the stream up to `offset`. False if that is no news.
  bool acknowledge(std::uint64_t offset, Callbacks& settled);

  void rewind() { sent_ = acknowledged_; }
  void abandon(Callbacks& settled);

 private:
  struct Entry {
    Message message;
    std::function<void()> on_settled;
    std::uint64_t end = 0;
    bool cancelled = false;
  };

  std::deque<Entry> queue_;
  std::uint64_t acknowledged_ = 0;
  std::uint64_t sent_ = 0;
  std::uint64_t end_ = 0;
};

// Holds at most one unfinished message, of at most kMaxMessageBytes.
class Inbox {
 public:
  // The message that this piece completes. A repeat, a piece after a gap and one that breaks the rules are ignored.
  [[nodiscard]] std::optional<Message> accept(const Frame& frame);

  [[nodiscard]] std::uint64_t received() const { return received_; }
  [[nodiscard]] bool in_mid_message() const { return missing_ > 0; }

 private:
  Message partial_;
  std::uint32_t missing_ = 0;
  std::uint64_t received_ = 0;
};

}  // namespace gridfold::net
