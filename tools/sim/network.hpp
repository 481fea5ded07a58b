// When a simulated fleet's messages arrive. As between agents, those to one peer keep their order on each lane.
//
// Bulk messages are fluids that share uplinks, downlinks and pairs' own links max-min fairly. Control messages pass
// them, queue behind each other on each link, and cost the fluids that the link holds back their bytes.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <vector>

#include "tools/lab/fair_share.hpp"
#include "tools/sim/agenda.hpp"
#include "tools/sim/model.hpp"

namespace gridfold::sim {

enum class ParcelId : std::uint64_t {};

struct Parcel {
  double bytes = 0;
  Action on_arrival;
  Action on_receipt;  // When the sender learns of the arrival. May be empty.
};

// Nodes are places in the scenario, and the two ends of a message differ.
class Network {
 public:
  // Both outlive it.
  Network(const Model& model, Agenda& agenda);

  void send_control(std::size_t from, std::size_t to, double bytes, Action on_arrival);
  ParcelId send_bulk(std::size_t from, std::size_t to, Parcel parcel);

  // The bytes of a parcel that have not left yet.
  [[nodiscard]] double unsent(std::size_t from, std::size_t to, ParcelId id) const;

  // Drops a parcel, with both its actions. False where it has left whole already.
  bool cancel(std::size_t from, std::size_t to, ParcelId id);

 private:
  struct Waiting {
    ParcelId id;
    Parcel parcel;
  };
  // One direction between two nodes.
  struct Path {
    lab::Links links{};
    Duration delay{};
    Instant last_arrival{};  // Under [transfer], where parcels do not wait for each other.
    Instant last_control{};
    std::deque<Waiting> waiting;  // The first is leaving, and had `left` bytes to go at `since`.
    double left = 0;
    double since = 0;
    lab::Share share;
    std::uint64_t forecasts = 0;  // Only the latest forecast of the first parcel's end holds.
    std::uint64_t visited = 0;
  };
  struct Link {
    Rate rate;
    std::vector<Path*> flows;
    double control_free = 0;
    std::uint64_t visited = 0;
    bool watched = false;
  };

  Path& path_between(std::size_t from, std::size_t to);
  void deliver(Path& path, Parcel parcel, Instant left);
  void take_from_flows(std::size_t link, double bytes);

  void begin_flow(Path& path);
  void next_parcel(Path& path);
  void catch_up(Path& path);
  void forecast(Path& path);
  void watch(std::size_t link);
  void touch(std::size_t link);
  void share_links();

  const Model& model_;
  Agenda& agenda_;
  std::vector<Link> links_;  // An unlimited one; each node's up and down; then pairs' own, as they come into use.
  std::map<std::pair<std::size_t, std::size_t>, Path> paths_;
  std::vector<std::size_t> touched_;  // Links whose flows are to be shared anew.
  std::uint64_t sharings_ = 0;
  std::uint64_t parcels_ = 0;
};

}  // namespace gridfold::sim
