// A node's origin and keeper on its real stores. Calls wait for the disk, and come from one thread at a time.
#pragma once

#include <map>
#include <optional>

#include "agent/copies/keeper.hpp"
#include "agent/copies/origin.hpp"
#include "agent/node/copies/copy_book.hpp"
#include "agent/store/store_shelf.hpp"
#include "coordinator/fleet/fleet_view.hpp"

namespace gridfold {

// One split of each copy is read so often, so that damage shows while the origin can still repair it.
inline constexpr Duration kSplitCheckGap = std::chrono::minutes(1);

class CopyDesk {
 public:
  // What has happened since the last step. Peers are named by their seats.
  struct News {
    copies::Surroundings around;                     // Without peers, free bytes and time.
    std::optional<decltype(around.peers)> peers;     // Where they may have changed.
    std::vector<std::pair<NodeId, Bytes>> messages;  // An empty one says that messages were lost.
    std::optional<copies::CopyCensus> census;
  };
  struct Outcome {
    copies::CopyOutput output;
    std::vector<KeptCopy> kept;
    std::vector<std::string> tables;  // The node's own that have to do with copies.
    bool in_use = true;               // Else only a message can make anything happen.
    bool needs_census = false;
  };

  // `lacking` is as in OriginSettings.
  CopyDesk(NodeId seat, std::set<std::string> lacking, const Config& config, Store& store, CopyBook& book, Instant now);

  [[nodiscard]] Outcome step(News news, Instant now);

 private:
  [[nodiscard]] Result<Shelf*> shelf_of(NodeId seat);
  void keep_results();  // What standing jobs write has two copies with no setting.
  void load_own(Instant now);
  void load_kept();
  void store_witness(Instant now);

  Store& store_;
  CopyBook& book_;
  StoreShelf own_;
  std::map<NodeId, StoreShelf> shelves_;
  copies::Surroundings around_;
  copies::CopyOutput output_;
  copies::Witness witness_;  // As on disk.
  copies::Origin origin_;
  copies::Keeper keeper_;
  const bool copies_new_tables_;
  copies::Retry loading_;
  copies::Retry witnessing_;
  Instant check_due_{};
  bool loaded_ = false;
  bool kept_loaded_ = false;
};

}  // namespace gridfold
