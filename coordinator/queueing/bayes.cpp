// `bayes`, after Y. Liang, Y. Xing and Q. Zhang (2017): learns which tasks overload this machine, and lets those wait.
// Among the others the order is that of `fair`.
#include <algorithm>
#include <array>
#include <limits>

#include "coordinator/queueing/classifier.hpp"

namespace gridfold {
namespace {

using namespace std::chrono_literals;

// An overload outlasts the start that caused it, so it costs about three times what a needless wait does.
constexpr double kMaxOverloadChance = 0.25;

constexpr Duration kPacingSpan = kLoadSampleGap / 4;  // Short tasks are spread out evenly within one sample.
constexpr double kLeastSlots = 0.1;                   // Jobs get so much of one slot, however busy the machine is.
constexpr Duration kLightWork = 100ms;                // A job's first work is too little to show in a sample.

struct Band {
  double below;
  std::string_view name;
  std::optional<double> prior;
};

constexpr double kBeyond = std::numeric_limits<double>::infinity();
constexpr std::array<Band, 4> kSizeBands{
    {{1e6, "under 1 MB"}, {1e7, "1 to 10 MB"}, {1e8, "10 to 100 MB"}, {kBeyond, "over 100 MB"}}};
constexpr std::array<Band, 3> kRowBands{{{1e4, "under 10,000"}, {1e5, "10,000 to 100,000"}, {kBeyond, "over 100,000"}}};

// What is left below the threshold of overload.
constexpr std::array<Band, 5> kCpuBands{{{0, "none", 0.95},
                                         {0.05, "0 to 5%", 0.2},
                                         {0.1, "5 to 10%", 0.1},
                                         {0.25, "10 to 25%", 0.05},
                                         {kBeyond, "over 25%", 0.02}}};
constexpr std::array<Band, 3> kRoomBands{{{0, "none", 0.95}, {0.1, "0 to 10%"}, {kBeyond, "over 10%"}}};

Trait trait_in(std::span<const Band> bands, std::string_view attribute, double value) {
  const Band& band = *std::ranges::find_if(bands, [value](const Band& next) { return value < next.below; });
  return {attribute, band.name, band.prior};
}

class BayesQueue final : public QueuePolicy {
 public:
  [[nodiscard]] const Candidate* choose(std::span<const Candidate> candidates, Instant now) const override {
    const Candidate* best = nullptr;
    for (const Candidate& task : candidates) {
      if (task.is_repeat) return &task;
      if ((best == nullptr || has_had_less(task, *best, now)) && may_start(task, now)) best = &task;
    }
    return best;
  }

  void on_start(const Candidate& task, Instant now) override {
    classifier_.note_start(traits_of(task, now));
    slots_.add(1, now);
  }

  void on_end(const QueuedJob& /*job*/, Instant now) override { slots_.add(-1, now); }

  void on_load(const OverloadWatch& machine) override {
    sample_ = machine.sample();
    const MachineLoad& load = sample_.load;
    classifier_.label(load.cpu > aims_.cpu || load.memory > aims_.memory || load.disk > aims_.disk);
    aims_ = machine.limits();
    // Where the other software alone keeps the machine from recovering, waiting for that would be in vain.
    if (others_cpu() + sample_.slot_cpu * kLeastSlots > aims_.cpu) aims_.cpu = OverloadWatch().limits().cpu;
  }

  [[nodiscard]] std::vector<Lesson> lessons() const override { return classifier_.lessons(); }

 private:
  [[nodiscard]] bool may_start(const Candidate& task, Instant now) const {
    if (task.job->served < kLightWork && task.job->slots.level() == 0) return true;
    if (slots_.level() == 0 && slots_.mean(now) < kLeastSlots) return true;
    return classifier_.chance(traits_of(task, now)) <= kMaxOverloadChance;
  }

  [[nodiscard]] double others_cpu() const { return sample_.load.cpu - sample_.own_cpu; }

  // The last sample is too old to say what our own tasks use, so that is reckoned from the slots.
  [[nodiscard]] double cpu_with(const Candidate& task, Instant now) const {
    Usage slots = slots_;
    slots.add(1, now);
    const Instant end = now + task.job->last_task.value_or(kLoadSampleGap);
    return others_cpu() + sample_.slot_cpu * slots.mean(end);
  }

  [[nodiscard]] std::array<Trait, 6> traits_of(const Candidate& task, Instant now) const {
    return {Trait{"kind", task.job->ticket.kind},
            trait_in(kSizeBands, "size", static_cast<double>(task.bytes_left)),
            trait_in(kRowBands, "rows", static_cast<double>(task.rows)),
            trait_in(kCpuBands, "free cpu", aims_.cpu - cpu_with(task, now)),
            trait_in(kRoomBands, "free memory", aims_.memory - sample_.load.memory),
            trait_in(kRoomBands, "free disk", aims_.disk - sample_.load.disk)};
  }

  OverloadClassifier classifier_;
  LoadSample sample_;
  MachineLoad aims_ = OverloadWatch().limits();  // What the next sample is to stay under.
  Usage slots_{kPacingSpan};
};

}  // namespace

std::unique_ptr<QueuePolicy> make_bayes_queue(const QueueSettings& /*settings*/) {
  return std::make_unique<BayesQueue>();
}

}  // namespace gridfold
