// Elects a leader and replicates the record, by Raft's rules with pre-vote and check-quorum, but without a log.
//
// A record's stamp stands for Raft's last log entry. Three rules keep that safe:
//  - A voter votes once a term, and only for a candidate whose stamp is at least its own.
//  - A new leader first stamps the record with its term, and commits only stamps of that term.
//  - A leader adds or removes one voter at a time, never itself, and only while all that it holds is committed.
// So a record holds every committed change with a lower stamp, and a node may take a newer one from any member.
#pragma once

#include <cstdint>
#include <optional>
#include <random>
#include <set>
#include <vector>

#include "coordinator/election/office.hpp"
#include "coordinator/election/replica.hpp"

namespace gridfold::election {

struct Vote {
  Term term{};
  NodeId given_to{};      // Zero for nobody.
  bool abstains = false;  // It is back from a backup and may have forgotten a vote, so it counts in no majority.
  bool operator==(const Vote&) const = default;
};

struct Effects {
  bool store = false;  // `vote()` and `record()` must be on disk before anything is sent or read from the election.
  std::vector<Envelope> send;
};

class Election {
 public:
  // `vote` and `record` are as last stored. The same seed and the same calls give the same effects.
  // `vet`, if given, is asked before another node's record is taken.
  Election(NodeId self, Vote vote, Record record, Instant now, std::uint32_t seed, Vet vet = {});
  Election(const Election&) = delete;
  Election& operator=(const Election&) = delete;

  [[nodiscard]] Effects tick(Instant now);  // At `next_tick`; sooner does no harm.
  [[nodiscard]] Effects receive(Instant now, NodeId from, const Message& message);

  // Only while leading, and with no voters in it. It is safe once `committed` reaches the record's stamp in this term.
  [[nodiscard]] Effects propose(Instant now, Change change);

  // Only while leading. `dismiss` works towards voters without `member`, for `kDismissal`; it may be the leader itself.
  // `hand_over` does nothing unless `heir` is a voter that is up and caught up.
  [[nodiscard]] Effects dismiss(Instant now, NodeId member);
  [[nodiscard]] Effects hand_over(Instant now, NodeId heir);

  // Makes this node the leader and only voter of `recovery_epoch`, with the record that it has. What only the other
  // voters hold is lost.
  [[nodiscard]] Effects recover(Instant now, Bytes order);
  [[nodiscard]] std::uint64_t recovery_epoch() const { return epoch_of(vote_.term) + raw(self_); }

  // The connection to the leader has failed. A quiet member would otherwise not miss it for a minute.
  [[nodiscard]] Effects doubt_leader(Instant now);

  // Once it holds a record that was committed after its restoring, and in which it does not vote.
  [[nodiscard]] Effects end_abstention(Instant now);

  [[nodiscard]] Instant next_tick() const;
  [[nodiscard]] const Vote& vote() const { return vote_; }
  [[nodiscard]] const Record& record() const { return replica_.record(); }  // Its latest changes may yet be undone.
  [[nodiscard]] std::optional<NodeId> leader() const { return leader_; }
  [[nodiscard]] bool is_current() const { return leader_ && leader_held_ <= record().stamp; }  // As of the last beat.
  [[nodiscard]] bool leads() const { return office_.has_value(); }
  [[nodiscard]] RecordStamp committed() const { return committed_; }  // The last that this node committed as leader.

  // A voter, and not one whose promotion this leader has yet to commit.
  [[nodiscard]] bool is_settled_voter(NodeId member) const;

  // The silence after which `member` should be taken for down.
  [[nodiscard]] Duration silence_limit(NodeId member) const;

 private:
  struct Campaign {
    Canvass canvass;
    std::set<NodeId> supporters;
  };
  struct Promotion {
    NodeId member{};
    RecordStamp stamp;
  };

  void handle(NodeId from, const Message& message, const Beat& beat);
  void handle(NodeId from, const Message& message, const Ack& ack);
  void handle(NodeId from, const Message& message, const Canvass& canvass);
  void handle(NodeId from, const Message& message, const Ballot& ballot);
  void handle(NodeId from, const Message& message, const Seek& seek);
  void handle(NodeId from, const Message& message, const Fetch& fetch);
  void handle(NodeId from, const Message& message, const Update& update);
  void handle(NodeId from, const Message& message, const Handover& handover);

  void follow_into_epoch(NodeId from, const Message& message);
  void enter(Term term, NodeId vote_for);
  void stand_down();
  void wait_for_leader();
  void fetch_if_behind(NodeId from, RecordStamp theirs);
  void fetch(NodeId from, RecordStamp theirs);
  void seek();
  [[nodiscard]] bool may_stand() const;
  void canvass(bool trial);
  void count_support(NodeId supporter);
  void take_office(Change first);
  void append(Change change);
  void lead(Office& office);
  void take_step(VoterStep step);

  void send(NodeId to, Body body);
  [[nodiscard]] Effects finish();
  [[nodiscard]] Duration up_to(Duration most);  // At random.

  NodeId self_;
  Vote vote_;
  Replica replica_;
  Vet vet_;
  std::minstd_rand random_;
  Instant now_;
  Effects effects_;

  std::optional<NodeId> leader_;
  Instant leader_heard_{};
  RecordStamp leader_held_;
  Duration patience_ = kVoterPatience;
  Instant campaign_due_{};
  bool overslept_ = false;

  Instant seek_due_;
  Instant seeking_since_;
  std::size_t seeks_ = 0;  // Since a leader or a voter was last heard.
  Instant fetch_allowed_ = Instant::min();

  std::optional<Campaign> campaign_;
  Pace campaign_pace_;

  std::optional<Office> office_;
  RecordStamp committed_;
  Promotion promotion_;
  Instant handover_allowed_{};
};

}  // namespace gridfold::election
