// A node as the keeper of other nodes' copies. It shows a peer only that peer's own.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "agent/copies/copy_port.hpp"
#include "agent/copies/pace.hpp"

namespace gridfold::copies {

// The disk that stays free for the node's own readings. No copy is taken in below it, and below half of it copies go.
inline constexpr std::uint64_t kReserveBytes = 256 * kMegabyte;

// Gives an origin's shelf, which it makes where there is none. It lasts until the output calls it vacated.
using ShelfOf = std::function<Result<Shelf*>(NodeId origin)>;

struct KeptTable {
  NodeId origin{};
  std::string table;
  std::uint64_t rows = 0;
  std::uint64_t bytes = 0;
  std::int64_t as_of = 0;
  Bytes seal;
};

class Keeper {
 public:
  // `around` and `output` outlive it.
  Keeper(ShelfOf shelf_of, std::uint64_t max_bytes, const Surroundings& around, CopyOutput& output);

  // Takes up what an earlier run kept.
  [[nodiscard]] Result<> load(NodeId origin);

  void receive(NodeId from, const wire::CopyMessageT& message, Instant now);
  void on_lost(NodeId peer);
  void tick(Instant now);

  [[nodiscard]] std::vector<KeptTable> kept() const;

 private:
  struct Copy {
    wire::KeeperNoteT note;
    std::uint64_t bytes = 0;  // With what is staged or has been promised room.
    bool damage_told = false;
  };
  struct Intake {
    std::string table;
    std::uint64_t exchange = 0;
    wire::CopyOfferT offer;
    SplitNames splits;
    std::vector<SplitName> lacking;  // The last is on its way.
    Instant heard{};
  };
  struct Client {
    Shelf* shelf = nullptr;
    std::map<std::string, Copy> copies;
    std::optional<Intake> intake;
    std::optional<std::pair<std::uint64_t, Edition>> recalled;  // With the exchange that it is listed for.
    std::optional<Instant> heard;                               // Unless it may have forgotten its copies since.
    std::uint64_t incarnation = 0;
    Retry reminder;
  };

  [[nodiscard]] wire::CopyRefusal judge(NodeId from, const std::string& table, const wire::CopyOfferT& offer) const;
  [[nodiscard]] Result<> begin_intake(NodeId from, const wire::CopyMessageT& message, Instant now);
  [[nodiscard]] Result<> take_parcel(NodeId from, const wire::CopyMessageT& message, Instant now);
  [[nodiscard]] Result<> continue_intake(NodeId from, Client& client);
  [[nodiscard]] Result<> give_back(NodeId from, const wire::CopyMessageT& message);
  void tell_held(NodeId to, const std::string& table, std::uint64_t exchange, wire::CopyRefusal refusal = {});
  void remind(NodeId origin, Client& client, Instant now);
  void erase_dropped(NodeId origin, Client& client);
  void evict_one();
  void give_up(NodeId origin, const std::string& table, std::string_view why);
  [[nodiscard]] const Copy* find(NodeId origin, const std::string& table) const;

  ShelfOf shelf_of_;
  std::uint64_t max_bytes_;
  const Surroundings& around_;
  CopyOutput& output_;
  std::map<NodeId, Client> clients_;
};

}  // namespace gridfold::copies
