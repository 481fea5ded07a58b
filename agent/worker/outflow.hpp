// A worker's own output on its way out: what it covers, and whether it goes straight to the owner or by a route.
#pragma once

#include <optional>

#include "agent/worker/stage_port.hpp"

namespace gridfold {

class Outflow {
 public:
  // Under a cap on traffic even a crowded output waits for a route, so that the coordinator can stop it.
  Outflow(NodeId self, NodeId owner, StagePort port, bool capped)
      : self_(self), owner_(owner), port_(port), capped_(capped) {}

  // A larger partial waits for a route. Until this is called, none does.
  void set_direct_bytes(std::uint64_t bytes) { direct_bytes_ = bytes; }

  // The census and the digests leave with the first partial only.
  void set_table(TableVersion version, std::uint64_t contents, Bytes census, std::vector<std::uint64_t> digests) {
    version_ = version;
    contents_ = contents;
    unflushed_.census = std::move(census);
    unflushed_.digests = std::move(digests);
  }

  // The output of the attempt that `verdict` accepts is now part of the combined output.
  void cover(NodeId holder, const wire::VerdictT& verdict, TaskSize size, Duration took);

  // The combined output should leave before any further task adds to it.
  void set_crowded(bool crowded) { crowded_ = crowded_ || crowded; }

  // The owner will refuse output that covers a lost holder. The sooner it does, the less work is wasted.
  void hurry_if_it_covers(NodeId holder);
  [[nodiscard]] bool is_crowded() const { return crowded_; }

  // Starts a partial if one is due. No task may be adding to the combined output.
  void flush_if_due(TaskLedger& ledger, bool more_to_come);

  // True where the partial now waits for a route, which the coordinator must hear of.
  [[nodiscard]] bool on_drained(const event::Drained& drained);
  void on_route(const wire::RouteT& route);
  void on_sent(const event::Sent& sent);

  void on_owner_lost();
  void give_up_on_route();

  [[nodiscard]] bool is_flushing() const { return state_ != State::idle; }
  [[nodiscard]] bool awaits_route() const { return state_ == State::held; }
  void describe(wire::ReportT& report, bool more_to_come) const;

 private:
  enum class State : std::uint8_t { idle, draining, held, sending_direct, sending_routed };

  [[nodiscard]] bool has_news() const { return held_.number == 0 || !unflushed_.spans.empty(); }
  void send_direct();

  NodeId self_;
  NodeId owner_;
  StagePort port_;
  bool capped_;
  std::uint64_t direct_bytes_ = UINT64_MAX;
  TableVersion version_;
  std::uint64_t contents_ = 0;
  wire::CoverageT unflushed_;
  wire::CoverageT leaving_;
  wire::HeldPartialT held_;  // The latest partial, whether or not it was held.
  State state_ = State::idle;
  std::uint32_t sent_direct_ = 0;
  bool crowded_ = false;
  bool in_doubt_ = false;
};

}  // namespace gridfold
