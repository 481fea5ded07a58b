// One stage's state as policies see it, with the cost model that they share. Times are in seconds from now.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <string_view>
#include <vector>

#include "schema/ids.hpp"
#include "schema/units.hpp"

namespace gridfold {

struct Work {
  std::uint32_t tasks = 0;
  double bytes = 0;

  Work& operator+=(Work more) {
    tasks += more.tasks;
    bytes += more.bytes;
    return *this;
  }
};

// Input on its way from a holder to one taker, which indexes StageView::nodes.
struct Shipment {
  std::size_t to = 0;
  Work work;
};

struct NodeLoad {
  NodeId id{};
  std::string_view site;
  std::uint32_t slots = 1;
  BytesPerSecond speed;  // With every slot busy; above zero.
  bool may_take = true;

  Work queued;   // Its own tasks that have not started. Only these can move, and they count as equal in size.
  Work in_hand;  // What it is bound to run: its own running tasks, and those it has borrowed.
  Work inbound;  // The part of `in_hand` whose input is still on the way.
  double outbound_bytes = 0;
  std::vector<Shipment> shipments;  // `outbound_bytes` by taker.

  // What all its transfers share; above zero.
  BytesPerSecond uplink{std::numeric_limits<double>::infinity()};
  BytesPerSecond downlink{std::numeric_limits<double>::infinity()};

  double delivery_seconds = 0;  // From its last task's end until the owner has its output.
  double task_output = 0;       // The memory that the output of one task takes by itself.
  BytesPerSecond transfer_speed{std::numeric_limits<double>::infinity()};  // Of its processor, on lent input.

  [[nodiscard]] bool is_idle() const { return queued.tasks == 0 && in_hand.tasks < slots; }
  [[nodiscard]] double task_bytes() const { return queued.tasks == 0 ? 0 : queued.bytes / queued.tasks; }
  [[nodiscard]] double seconds_for(double bytes) const { return bytes / speed.value; }
  [[nodiscard]] double backlog_seconds() const { return seconds_for(queued.bytes); }
  [[nodiscard]] double bytes_bound_for(std::size_t taker) const;
};

// A loan is four messages in a row: the order, the input, the claim and the verdict.
[[nodiscard]] inline double loan_seconds(const LinkEstimate& link) { return 2 * to_seconds(link.round_trip); }

struct StageView {
  std::vector<NodeLoad> nodes;
  std::function<LinkEstimate(NodeId from, NodeId to)> link;
  std::uint64_t seed = 0;     // For policies that choose at random.
  double replan_seconds = 0;  // The coordinator's pause before it plans again.

  // What the job's cap on traffic leaves for moves. The coordinator drops those that go beyond.
  double movable_bytes = std::numeric_limits<double>::infinity();

  // What running a task of `from` on `to` adds to its run time: the messages of a loan, and its input's passage behind
  // the bytes already on their way out of `from` or into `to`. Zero where the two are the same.
  [[nodiscard]] double transfer_seconds(std::size_t from, std::size_t to) const;

  // Input that moves in a round stays with its taker. So a link counts as carrying it in equal parts over this round
  // and the `rounds_to_come`, wherever a task's passage takes well under the time that its holder saves in those.
  void spread_moves_over(std::uint32_t rounds_to_come);

  // Changes the view as if `work` had just set out from `from` for `to`. Their tasks stay as they are.
  void ship(std::size_t from, std::size_t to, Work work);

  // Changes the view as if up to `count` queued tasks had just left `from` for `to`.
  void book(std::size_t from, std::size_t to, std::uint32_t count = 1);
};

}  // namespace gridfold
