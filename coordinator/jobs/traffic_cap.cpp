#include "coordinator/jobs/traffic_cap.hpp"

#include <algorithm>
#include <limits>

#include "schema/text.hpp"

namespace gridfold {
namespace {

constexpr double kMarginShare = 0.1;  // Of the cap: for the messages to come, and tasks that are larger than the mean.
constexpr double kMarginPerWorker = 4000;  // Its last reports and an empty partial, however small the cap.

// Partials that leave unasked take a quarter of the cap at most, if each worker sends one.
constexpr std::uint64_t kCapPerDirectShare = 4;

}  // namespace

void TrafficCap::update(NodeId node, const wire::ReportT& report) {
  if (cap_ == kNoTrafficCap) return;
  Account& account = accounts_[node];
  const double sent = std::max(account.sent, static_cast<double>(report.sent_bytes));
  spent_ += sent - account.sent;
  account.sent = sent;
  account.output_forecast = static_cast<double>(report.output_forecast);
  account.orders.erase(account.orders.begin(), account.orders.upper_bound(report.last_order));
  has_forecast_ = has_forecast_ || report.speed > 0;
}

void TrafficCap::spend_on_order(NodeId holder, std::uint32_t order, double bytes) {
  if (cap_ != kNoTrafficCap) accounts_[holder].orders[order] = bytes;
}

Result<> TrafficCap::check() const {
  if (cap_ != kNoTrafficCap && spent_ > static_cast<double>(cap_)) return over_traffic_cap(spent_);
  return {};
}

// A worker with no output yet, or none left, may be given tasks, and will then send a partial like the others'.
double TrafficCap::movable_bytes() const {
  if (cap_ == kNoTrafficCap) return std::numeric_limits<double>::infinity();
  if (!has_forecast_) return 0;
  double left = static_cast<double>(cap_) * (1 - kMarginShare) - spent_;
  double forecasts = 0;
  double with_output = 0;
  for (const auto& [node, account] : accounts_) {
    forecasts += account.output_forecast;
    with_output += account.output_forecast > 0 ? 1 : 0;
    for (const auto& [order, bytes] : account.orders) left -= bytes;
  }
  const double each = forecasts / std::max(with_output, 1.0) + kMarginPerWorker;
  return std::max(0.0, left - each * static_cast<double>(accounts_.size()));
}

std::uint64_t TrafficCap::direct_bytes(std::size_t workers) const {
  return cap_ == kNoTrafficCap ? cap_ : cap_ / kCapPerDirectShare / std::max<std::size_t>(workers, 1);
}

Failure over_traffic_cap(double needed) {
  return fail(Errc::limit,
              "the job needs at least {} between nodes, which is more than --max-network allows; raise that, or ask "
              "for fewer rows or groups",
              format_bytes(needed));
}

}  // namespace gridfold
