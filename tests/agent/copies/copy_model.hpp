// A fleet of real origins and keepers on model shelves and model links, with time under the test's control.
#pragma once

#include <deque>
#include <memory>
#include <random>

#include "agent/copies/keeper.hpp"
#include "agent/copies/origin.hpp"

namespace gridfold::test {

using ModelReadings = std::map<std::uint32_t, std::uint32_t>;  // Values, by what identifies the reading.

inline constexpr std::uint64_t kModelSplitBytes = 100'000;

// One table, `t`. Copying the object is a backup.
class ModelShelf final : public Shelf {
 public:
  void write(const ModelReadings& readings, bool prevails = true);  // Rewrites the splits that it touches.
  void seal();                                                      // Makes one of the newest two splits.
  ModelReadings erase_oldest();
  void erase(const Deletion& deletion);  // What identifies a reading counts as its time.
  void discard_oldest();                 // As damaged, and so unasked.
  void drop() { change({}, false); }

  [[nodiscard]] ModelReadings readings() const;  // Fails the test if one is there twice.
  [[nodiscard]] SplitNames names() const { return {order_.begin(), order_.end()}; }

  [[nodiscard]] std::map<std::string, std::uint64_t> revisions() const override;
  [[nodiscard]] SplitNames damaged(const std::string& /*table*/) const override { return broken; }
  Result<Edition> pin(const std::string& table) override;
  Result<std::map<std::string, Bytes>> notes() override { return notes_; }
  Result<> save_note(const std::string& table, ByteView note) override;
  Result<SplitNames> prepare(const std::string& table, const SplitNames& splits) override;
  Result<> stage(const std::string& table, const SplitName& name, ByteView parcel) override;
  Result<std::uint64_t> bytes(const std::string& /*table*/) override { return splits_.size() * kModelSplitBytes; }
  Result<> publish(const std::string& table, ByteView schema, const SplitNames& splits, ByteView note) override;
  Result<> merge(const std::string& table, ByteView schema, const SplitName& name, ByteView parcel,
                 const MergeTerms& terms) override;
  Result<> repair(const std::string& table, const SplitName& name, std::span<const Bytes> parcels) override;

  SplitNames broken;
  int failing_writes = 0;

 private:
  [[nodiscard]] Result<> try_disk();
  SplitName add(const ModelReadings& readings);
  void change(std::vector<SplitName> order, bool exists = true);

  std::map<SplitName, ModelReadings> splits_;  // Staged ones too.
  std::vector<SplitName> order_;
  bool exists_ = false;
  std::uint64_t revision_ = 0;
  std::map<std::string, Bytes> notes_;
};

struct CopyNode {
  copies::OriginSettings settings;
  std::uint64_t max_bytes = 1000 * kMegabyte;
  copies::Surroundings around{.free_bytes = 10'000 * kMegabyte};
  std::uint64_t incarnation = 0;
  NodeId id{};  // A replacement has a new one, and a new key.
  ModelShelf own;
  std::map<NodeId, ModelShelf> shelves;
  copies::CopyOutput output;
  std::optional<copies::Origin> origin;  // With `keeper`, while the node is up.
  std::optional<copies::Keeper> keeper;
};

class CopyFleet {
 public:
  // Node 1 wants `keepers` keepers for its table. All are up.
  CopyFleet(const std::vector<std::string>& sites, std::uint32_t keepers);

  CopyNode& operator[](std::uint32_t id) { return nodes.at(NodeId{id}); }
  void start(std::uint32_t id);
  void stop(std::uint32_t id);
  void replace(std::uint32_t id, ModelShelf store = {});  // It comes up as a new node, keeping nothing.
  void record_deletion(const Deletion& deletion);
  void spread_record();
  void break_link(NodeId a, NodeId b);

  void tick(Duration step);
  bool deliver(std::size_t choice = 0);  // The next message of one link; false where there is none.
  void run(Duration span, Duration step = std::chrono::seconds(1));

  [[nodiscard]] std::set<std::uint32_t> keepers() const;  // Those with a published copy of node 1's table.
  [[nodiscard]] ModelShelf& copy_on(std::uint32_t id) { return (*this)[id].shelves[NodeId{1}]; }
  [[nodiscard]] copies::TableProgress progress() { return (*this)[1].origin->progress()["t"]; }

  std::map<NodeId, CopyNode> nodes;
  std::set<NodeId> unreachable;  // What is sent to these is held up, and nobody is told.
  Record record;
  Instant now{std::chrono::hours(1000)};
  std::uint64_t parcels = 0;
  std::uint64_t messages = 0;

 private:
  void collect();
  void enrol(CopyNode& node);

  std::map<std::pair<NodeId, NodeId>, std::deque<Bytes>> links_;
  std::uint64_t starts_ = 0;
};

}  // namespace gridfold::test
