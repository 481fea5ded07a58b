// A coordinator's work on the record: it serves requests, takes the nodes' reports, evicts revoked
// members, and passes the lead to a better placed voter.
#pragma once

#include <map>
#include <vector>

#include "agent/node/monitor.hpp"
#include "agent/node/seat.hpp"

namespace gridfold {

class RecordDesk {
 public:
  RecordDesk(EventLoop& loop, Seat& seat, const Monitor& monitor);

  void take(NodeId from, const wire::FleetMessageT& message);
  void release_replies();  // After anything may have been committed.
  void review_soon();      // After the record or the revocations have changed.
  void begin_term();

 private:
  struct Waiting {
    NodeId from{};
    wire::RequestT request;
    Instant asked;
  };

  // An answer waits until the state of the record that it rests on is committed.
  struct HeldReply {
    RecordStamp stamp;
    NodeId to{};
    wire::ReplyT reply;
  };

  [[nodiscard]] const Record& record() const { return seat_.trust().record(); }
  void serve(Waiting asking);
  [[nodiscard]] Result<> propose(Change change);
  void update(NodeId id, const Member& member);
  void take_report(NodeId from, ByteView about);
  void take_sighting(NodeId from, NodeId twin);
  void review();
  void review_clones();
  void review_lead();

  Seat& seat_;
  const Monitor& monitor_;
  std::vector<Waiting> waiting_;
  std::vector<HeldReply> held_replies_;
  std::map<NodeId, Instant> sightings_;
  election::Succession succession_;
  Alarm alarm_;
};

}  // namespace gridfold
