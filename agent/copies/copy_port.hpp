// What an origin and a keeper share: their picture of the node, their output, and lists of splits on the wire.
#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "agent/copies/notary.hpp"
#include "schema/copies_generated.h"
#include "schema/shelf.hpp"

namespace gridfold::copies {

// A transfer in which nothing arrives for so long is given up. The largest split takes a third of it at 50 kbit/s.
inline constexpr Duration kTransferPatience = std::chrono::minutes(35);

inline constexpr std::size_t kMaxCopiedTables = 256;  // Of one origin, so that no peer can fill memory with names.

// A member that stores readings.
struct CopyPeer {
  std::string name;
  std::string site;
  std::uint64_t incarnation = 0;
  bool metered = false;
  BytesPerSecond rate;  // Towards it; zero unless measured.
};

struct Surroundings {
  std::map<NodeId, CopyPeer> peers;  // Without this node.
  std::string site;
  bool reborn = false;   // It replaces another gateway, or was restored from a backup.
  bool busy = false;     // With a job or an import.
  bool metered = false;  // It then keeps nothing for others.
  bool may_send = true;  // False while its link's own budget is spent.
  std::uint64_t free_bytes = 0;
  std::int64_t wall_seconds = 0;
  std::shared_ptr<const Notary> notary;
  bool informed = true;  // Its record is the coordinator's, so the notary knows of every deletion.
};

struct CopyEnvelope {
  NodeId to{};
  wire::CopyMessageT message;
};

// Messages to one peer must arrive in order, or not at all.
struct CopyOutput {
  std::vector<CopyEnvelope> messages;
  std::vector<std::string> events;  // For the log.
  std::vector<NodeId> vacated;      // Origins whose shelves are empty, and no longer in use.

  template <class Body>
  void send(NodeId to, const std::string& table, std::uint64_t exchange, Body body) {
    messages.push_back({to, {.table_name = table, .exchange = exchange}});
    messages.back().message.body.Set(std::move(body));
  }
};

template <class Names>
[[nodiscard]] Bytes join_names(const Names& names) {
  Bytes joined;
  for (const SplitName& name : names) joined.insert(joined.end(), name.begin(), name.end());
  return joined;
}

[[nodiscard]] std::vector<SplitName> split_names(ByteView joined);

// Equal for equal editions that have heard of the same deletions, and 0 only where there is no table.
[[nodiscard]] std::uint64_t digest_of(const Edition& edition, std::uint64_t last_deletion);

}  // namespace gridfold::copies
