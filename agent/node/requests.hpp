// A node's open requests to its coordinator. Each is safe to repeat, so it is simply sent again to a new one.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>

#include "agent/net/event_loop.hpp"
#include "coordinator/election/record.hpp"
#include "schema/fleet_generated.h"
#include "schema/result.hpp"

namespace gridfold {

inline constexpr Duration kMaxReplyTime = std::chrono::seconds(30);  // A slower link is as good as broken.

// An error crosses the network inside a reply.
[[nodiscard]] wire::ReplyT as_reply(Result<wire::ReplyT> outcome);
[[nodiscard]] Result<wire::ReplyT> outcome_of(wire::ReplyT reply);

class Requests {
 public:
  using Done = std::function<void(Result<wire::ReplyT>)>;

  using Send = std::function<void(NodeId coordinator, const wire::RequestT&)>;

  Requests(EventLoop& loop, Send send);

  // `done` is called once, and later. It gets Errc::missing_node once `grace` has passed and there is no coordinator,
  // or where the coordinator stays silent for far longer than a slow link explains.
  void ask(wire::RequestT request, Duration grace, Done done);
  void take(NodeId from, wire::ReplyT reply);  // Only from a node that was asked.

  // A reply waits briefly until this node holds the record that it rests on, so that a command sees the one before it.
  void note_record(RecordStamp held);

  // Sends every open request again.
  void direct_to(std::optional<NodeId> coordinator);

 private:
  struct Open {
    wire::RequestT request;
    Instant asked;
    Duration grace;
    Done done;
    std::set<NodeId> sent_to;
    std::optional<wire::ReplyT> reply;
    Instant replied;
  };

  void send(Open& open);
  [[nodiscard]] bool is_ahead(const wire::ReplyT& reply) const;
  [[nodiscard]] Instant deadline(const Open& open) const;
  void set_alarm();
  void expire();

  Send send_;
  std::optional<NodeId> coordinator_;
  RecordStamp held_;
  std::uint64_t next_id_;  // Starts at random, so that no reply to an earlier run is mistaken for one to this.
  std::map<std::uint64_t, Open> open_;
  Alarm alarm_;
};

}  // namespace gridfold
