// A node as the origin of its own tables' copies: it chooses keepers, brings them up to date, and fetches from them.
//
// A copy is replaced only if it is an edition that this very store once offered or merged in, which the store's notes
// say. Any other is foreign: it may hold readings that the store has lost, so it is fetched and merged first, but
// only if it bears the signature of this node or of one that it has replaced.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "agent/copies/copy_port.hpp"
#include "agent/copies/pace.hpp"

namespace gridfold::copies {

// A keeper that does not answer for so long is replaced. It outlasts a power cut or a night's maintenance.
inline constexpr Duration kKeeperGrace = std::chrono::hours(12);

// A transfer that has begun may overdraw the byte budget by this much, so that a table's tail always gets through.
inline constexpr double kOverdraftBytes = 8e6;

// Each offer costs both cards a commit. So a table that always changes is offered only so often, and one that seldom
// does at once.
inline constexpr Duration kRoundGap = std::chrono::minutes(5);
inline constexpr int kRoundBurst = 16;

// What an origin remembers of a table outside its store. A store that is older than this has been lost or put back.
struct Testimony {
  std::int64_t as_of = 0;  // Of the table's note.
  std::set<NodeId> keepers;
  bool dropped = false;  // They have yet to be told.
  bool operator==(const Testimony&) const = default;
};
using Witness = std::map<std::string, Testimony>;

// Stands for the tables that have copies only by `usual_keepers`, whose names a node that was restored may not know.
inline constexpr const char* kUnlistedTables = "";

struct OriginSettings {
  NodeId self{};
  std::map<std::string, std::uint32_t> keepers;  // How many each table should have.
  std::uint64_t bytes_per_day = 0;
  std::set<std::string> lacking;    // Tables that may have lost readings since the node last ran.
  Witness witness;                  // As last stored.
  std::uint32_t usual_keepers = 0;  // Of a table that `keepers` does not list.

  [[nodiscard]] std::uint32_t keepers_of(const std::string& table) const {
    return keepers.contains(table) ? keepers.at(table) : usual_keepers;
  }
};

// What the fleet's status says of this node's copies.
struct CopyCensus {
  std::map<std::string, std::set<NodeId>> keepers;  // By table.
  std::set<NodeId> unheard;                         // Nobody knows what these keep.
  std::set<std::string> tables;                     // All that the cluster knows of, and so that those may keep.
};

struct TableProgress {
  std::string outstanding;  // In words; empty once every copy is current.
  bool restoring = false;   // A copy may hold readings that the table lacks.
  std::map<NodeId, std::shared_ptr<const SplitNames>> kept;
  std::uint32_t wanted = 0;  // Keepers.
};

class Origin {
 public:
  // `shelf`, `around` and `output` outlive it. `seed` differs at each start.
  Origin(OriginSettings settings, Shelf& shelf, const Surroundings& around, CopyOutput& output, Instant now,
         std::uint64_t seed);

  // Comes first, and must succeed.
  [[nodiscard]] Result<> load(Instant now);

  void receive(NodeId from, const wire::CopyMessageT& message, Instant now);
  void on_lost(NodeId peer, Instant now);
  void tick(Instant now);

  // The table is to have a keeper, whatever its settings say.
  void keep_once(const std::string& table) {
    if (settings_.keepers_of(table) == 0) tables_[table].wanted = settings_.keepers[table] = 1;
  }

  // A table that may lack readings counts as restoring until a census, and then until those it points to have answered.
  [[nodiscard]] bool needs_census() const;
  void take_census(const CopyCensus& census, Instant now);

  [[nodiscard]] const Witness& witness() const { return settings_.witness; }  // To be stored before the output is sent.
  [[nodiscard]] std::map<std::string, TableProgress> progress() const;        // Also before `load`.

 private:
  // What is known of one peer's copy of one table.
  struct Tie {
    std::uint64_t kept = 0;  // With `offered`, the digests that are not foreign. Both are noted on disk.
    std::uint64_t offered = 0;
    std::shared_ptr<const SplitNames> splits;  // Of `kept`; null where they are not known.

    std::optional<Instant> unsure_since;  // Else it holds `kept`, or a foreign copy.
    Instant heard{};
    std::uint64_t question = 0;
    Retry asking;
    std::uint64_t incarnation = 0;

    bool reminded = false;
    bool awaited = false;  // The table may lack readings, and its answer will tell.
    bool foreign = false;
    bool obsolete = false;   // Whatever it holds is of a table that has been dropped.
    std::int64_t as_of = 0;  // Of what it holds, by its own word.
    SplitNames merged;       // Of the foreign copy, so far.
    bool damaged = false;
    bool unrepaired = false;  // It lacks a split that is damaged here, so no offer to it can complete.
    std::optional<Instant> refused;
    Retry transfer;
    Retry repair;

    [[nodiscard]] bool may_hold_any() const { return kept != 0 || offered != 0 || reminded || foreign; }
    [[nodiscard]] bool is_fit(Instant now) const;
  };
  struct Table {
    std::uint32_t wanted = 0;
    std::int64_t as_of = 0;
    std::int64_t noted_as_of = 0;  // As on disk.
    bool has_offered = false;
    std::map<NodeId, Tie> ties;
    std::set<NodeId> keepers;  // Among `ties`. The others are let go once these have a copy.
    std::set<NodeId> passed_over;
    Retry search;
    std::optional<std::uint64_t> revision;
    std::uint64_t last_deletion = 0;  // It never falls, or a deletion could be taken off the record and put back.
    ClusterId cluster{};              // Whose number that is.
    std::uint64_t digest = 0;         // At `revision` and `last_deletion`.
    bool changed = false;             // Since then.
    bool needs_census = false;
    bool voided = false;                          // Its note is void, and the next tick acts on that.
    std::optional<std::uint64_t> note_read_at{};  // The revision; 0 for no table.
    std::string problem;
    Bucket rounds{kRoundBurst, kRoundBurst * kRoundGap, Instant{}};

    void hear_of_deletion(std::uint64_t number, ClusterId in);
  };
  enum class Purpose : std::uint8_t { send, restore, repair };
  struct Repair {
    SplitName name{};
    std::size_t parts = 0;
    std::vector<Bytes> parcels;
    std::size_t bytes = 0;
  };
  struct Transfer {
    Purpose purpose{};
    std::string table;
    NodeId peer{};
    std::uint64_t exchange = 0;
    Instant heard{};
    Edition edition;                // Being sent; or only the schema of the one being restored.
    std::deque<SplitName> awaited;  // What the keeper waits for, or what is still to be fetched.
    std::uint64_t digest = 0;
    Seal seal;                   // Of the one being restored.
    std::deque<Repair> repairs;  // What `awaited` is for, in its order.
    bool answered = false;
  };

  // origin.cpp
  void on_reminder(NodeId from, const std::string& name, Instant now);
  void on_held(NodeId from, const wire::CopyMessageT& message, Instant now);
  void choose_keepers(Table& table, Instant now);
  void ask(const std::string& name, Table& table, Instant now);
  void doubt(const std::string& name, NodeId peer, Instant now);
  Transfer& begin(Purpose purpose, const std::string& name, NodeId peer, Instant now);
  void settle(const std::string& name, const Result<>& outcome, Instant now);
  [[nodiscard]] Result<> save(const std::string& name, Instant now);
  [[nodiscard]] std::string outstanding(const Table& table) const;
  [[nodiscard]] std::string name_of(NodeId peer) const;

  // origin_loss.cpp
  void hear_witness(Instant now);
  void update_witness(const std::map<std::string, std::uint64_t>& revisions);
  [[nodiscard]] bool renew_note(const std::string& name, Instant now);
  void watch_note(const std::string& name, std::uint64_t revision, Instant now);

  // origin_send.cpp
  [[nodiscard]] bool is_idle(Instant now) const;
  [[nodiscard]] bool holds_others_up(const Transfer& transfer, Instant now) const;
  [[nodiscard]] Result<> start_sending(const std::string& name, Table& table, Instant now);
  [[nodiscard]] Result<> offer(const std::string& name, NodeId keeper, Edition edition, Instant now);
  [[nodiscard]] Result<> serve(Instant now);
  [[nodiscard]] Result<> end_sending(const wire::CopyHeldT& held, Instant now);

  // origin_fetch.cpp
  [[nodiscard]] static std::optional<NodeId> next_to_merge(const Table& table, Instant now);
  void start_fetching(const std::string& name, Table& table, Instant now);
  [[nodiscard]] Result<> take_listing(const wire::CopyListingT& listing);
  [[nodiscard]] Result<> plan_repairs(std::span<const SplitName> listed);
  [[nodiscard]] Result<> plan_merges(std::span<const SplitName> listed);
  [[nodiscard]] Result<> take_returned(const Bytes& parcel);
  [[nodiscard]] Result<> mend(const Bytes& parcel);
  [[nodiscard]] Result<> merge(const Bytes& parcel);
  [[nodiscard]] Result<> fetch_next();

  OriginSettings settings_;
  Shelf& shelf_;
  const Surroundings& around_;
  CopyOutput& output_;
  std::map<std::string, Table> tables_;
  std::optional<Transfer> transfer_;  // One at a time, which bounds memory and the load on the link.
  std::string last_served_;           // Tables take turns.
  Bucket bytes_;
  Instant started_;
  Instant idle_at_;
  std::uint64_t exchanges_;
  bool lacks_unlisted_;  // Until a census has named them.
};

}  // namespace gridfold::copies
