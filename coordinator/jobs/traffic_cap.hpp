// One stage's traffic against its --max-network: what has been spent, and what is left for moving tasks.
#pragma once

#include <cstdint>
#include <map>

#include "schema/job_message.hpp"

namespace gridfold {

// Workers report running totals, so a new coordinator finds the account where the last one left it.
class TrafficCap {
 public:
  TrafficCap() = default;
  explicit TrafficCap(std::uint64_t cap) : cap_(cap) {}

  void update(NodeId node, const wire::ReportT& report);

  // For what no worker counts.
  void spend(double bytes) { spent_ += bytes; }

  // For an order, until the holder's reports include it.
  void spend_on_order(NodeId holder, std::uint32_t order, double bytes);

  // Errc::limit once what the stage has sent, with the partials that wait to be sent, is over the cap.
  [[nodiscard]] Result<> check() const;

  // What is left beside the partials to come, so nothing until a task has shown their size. Infinite without a cap.
  [[nodiscard]] double movable_bytes() const;

  // The largest partial that one of `workers` may send without asking.
  [[nodiscard]] std::uint64_t direct_bytes(std::size_t workers) const;

 private:
  struct Account {
    double sent = 0;
    double output_forecast = 0;
    std::map<std::uint32_t, double> orders;
  };

  std::uint64_t cap_ = kNoTrafficCap;
  double spent_ = 0;
  bool has_forecast_ = false;
  std::map<NodeId, Account> accounts_;  // Empty without a cap.
};

// What a user is told of a job that needs at least `needed` bytes.
[[nodiscard]] Failure over_traffic_cap(double needed);

}  // namespace gridfold
