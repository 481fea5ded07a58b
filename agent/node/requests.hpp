// A node's open requests to its coordinator. Each is safe to repeat, so it is simply sent again to a new one.
#pragma once

#include <cstdint>
#include <functional>
#include <map>

#include "agent/net/event_loop.hpp"
#include "schema/fleet_generated.h"
#include "schema/result.hpp"

namespace gridfold {

// An error crosses the network inside a reply.
[[nodiscard]] wire::ReplyT as_reply(Result<wire::ReplyT> outcome);
[[nodiscard]] Result<wire::ReplyT> outcome_of(wire::ReplyT reply);

class Requests {
 public:
  using Done = std::function<void(Result<wire::ReplyT>)>;

  // `send` passes a request to the coordinator, if there is one.
  Requests(EventLoop& loop, std::function<void(const wire::RequestT&)> send);

  // `done` is called once, and later: with Errc::missing_node where no reply came in time.
  void ask(wire::RequestT request, Duration timeout, Done done);
  void take(wire::ReplyT reply);
  void send_again();

 private:
  struct Open {
    wire::RequestT request;
    Instant deadline;
    Done done;
  };

  void expire();

  std::function<void(const wire::RequestT&)> send_;
  std::uint64_t next_id_;  // Starts at random, so that no reply to an earlier run is mistaken for one to this.
  std::map<std::uint64_t, Open> open_;
  Instant first_deadline_ = kNever;
  Alarm alarm_;
};

}  // namespace gridfold
