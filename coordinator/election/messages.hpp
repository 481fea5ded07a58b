// What nodes say to each other to elect a leader and to share the record. Any message may be lost, late or repeated.
#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "coordinator/election/record.hpp"

namespace gridfold::election {

// "I lead." `sent` is by the sender's clock, and comes back in the answer to measure the round trip.
struct Beat {
  Instant sent;
  Duration patience{};  // How long a silence the receiver should put up with.
  bool operator==(const Beat&) const = default;
};

// Answers a Beat, a Seek or an Update. The news is in the Message's own fields.
struct Ack {
  std::optional<Instant> beat_sent;
  bool operator==(const Ack&) const = default;
};

// "Vote for me", or in a trial, which is Raft's pre-vote, "would you, in the next term?"
struct Canvass {
  Instant sent;
  bool trial = false;
  bool operator==(const Canvass&) const = default;
};

struct Ballot {
  Canvass canvass;
  bool granted = false;
  bool operator==(const Ballot&) const = default;
};

// "I hear no leader." Its record may be too old to hold the leader's key, so it asks the members that it knows.
struct Seek {
  bool operator==(const Seek&) const = default;
};

// "Your record is newer than mine: send it."
struct Fetch {
  bool operator==(const Fetch&) const = default;
};

// The changes since `base`. Without a base, the one change is the whole record.
struct Update {
  std::optional<RecordStamp> base;
  std::vector<Change> changes;
  bool operator==(const Update&) const = default;
};

// From the leader: "Take my place now."
struct Handover {
  bool operator==(const Handover&) const = default;
};

using Body = std::variant<Beat, Ack, Canvass, Ballot, Seek, Fetch, Update, Handover>;

// Every message, a refusal too, tells what its sender has stored.
struct Message {
  Term term{};
  RecordStamp held;
  Body body;
  bool abstains = false;  // As in the sender's Vote.

  // Which agent speaks for the sender. The election neither sets nor reads these.
  std::uint32_t incarnation = 1;
  std::uint32_t run = 0;  // Drawn at each start.

  bool operator==(const Message&) const = default;
};

struct Envelope {
  NodeId to{};
  Message message;
};

}  // namespace gridfold::election
