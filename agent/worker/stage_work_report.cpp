// What a worker tells the coordinator of a stage, and how often.
#include <algorithm>

#include "agent/worker/stage_work.hpp"
#include "schema/loan_limits.hpp"

namespace gridfold {
namespace {

using namespace std::chrono_literals;

// A busy worker reports several times in the time it has left, so the coordinator's picture sharpens towards the end.
constexpr int kReportsPerBacklog = 8;
constexpr Duration kMaxReportGap = 1s;

constexpr Duration kRestAfterReport = 2ms;  // Events that come faster than this share one report.

constexpr double kMaxOutputForecast = 1e18;  // Fits the report, and is beyond any cap.

}  // namespace

void StageWork::describe_runs(wire::ReportT& report, Instant now) const {
  double slot_speed = speed_.bytes_per_second();
  for (const auto& [run, task] : running_) {
    if (task.size.cached) continue;
    slot_speed = std::min(slot_speed, speed_.bytes_per_second(task.size.bytes, now - task.started));
  }
  report.speed = slot_speed * slots_ * pace_;
  for (const auto& [run, task] : running_) {
    if (task.size.cached) continue;
    const auto done =
        std::min(task.size.bytes, static_cast<std::uint64_t>(slot_speed * to_seconds(now - task.started)));
    if (task.holder != self_) {
      report.borrowed_bytes_done += done;
    } else {
      ++report.running_tasks;
      report.running_bytes += task.size.bytes - done;
    }
  }
}

void StageWork::report(Instant now) {
  report_at_ = kNever;
  if (!ledger_) return;
  rest_until_ = now + kRestAfterReport;
  wire::ReportT report{.term = raw(term_),
                       .last_order = last_order_,
                       .slots = slots_,
                       .queued_tasks = ledger_->queued_tasks() - ledger_->queued_cached_tasks(),
                       .queued_bytes = ledger_->queued_bytes(),
                       .loans = ledger_->loans(),
                       .standing = ledger_->standing_loans()};
  report.keepers = ledger_->keepers_of_next_loan();
  report.stays = ledger_->stays();
  outflow_.describe(report, has_more_to_come());
  for (const NodeId taker : ledger_->failed_takers()) report.failed_takers.push_back(raw(taker));

  describe_runs(report, now);
  if (coordinator_ != self_) sent_bytes_ += kControlMessageBytes;
  report.sent_bytes = sent_bytes_;

  auto bytes = static_cast<double>(report.queued_bytes + borrowed_bytes_);
  for (const auto& [run, task] : running_) bytes += static_cast<double>(task.size.bytes);
  report.output_forecast = static_cast<std::uint64_t>(std::min(output_size_.forecast(bytes), kMaxOutputForecast));
  report.first_output = output_size_.first_output();
  if (report.queued_tasks + running_.size() > 0) {
    // Until a task has finished, the time so far is the only measure of the time left.
    const double left = report.speed > 0 ? bytes / report.speed : to_seconds(now - quiet_until_) * kReportsPerBacklog;
    const double gap = std::clamp(left / kReportsPerBacklog, to_seconds(kMinReportGap), to_seconds(kMaxReportGap));
    report_by(now + from_seconds(gap));
  }
  if (speculate_) describe_attempts(report, now);
  port_.send(*coordinator_, std::move(report));
}

// Nobody else can tell that an input is late, so a holder goes on reporting for as long as one is on its way.
void StageWork::describe_attempts(wire::ReportT& report, Instant now) {
  for (const auto& [run, task] : running_) {
    report.overdue_seconds = std::max(report.overdue_seconds, static_cast<float>(overdue_seconds(task, now)));
  }
  if (report.queued_tasks == 0) report.open_attempts = ledger_->open_attempts(now);
  for (const wire::OpenAttempt& open : report.open_attempts) {
    const Duration gap = from_seconds(open.transit_seconds()) / kReportsPerBacklog;
    if (open.in_transit()) report_by(now + std::clamp(gap, kLeastBackupGain, kMaxReportGap));
  }
}

}  // namespace gridfold
