// `bayes`, after Y. Liang, Y. Xing and Q. Zhang (2017): learns which tasks overload this machine, and lets those wait.
// The job with the least left to do goes first.
#include <algorithm>
#include <array>
#include <limits>
#include <tuple>

#include "coordinator/queueing/classifier.hpp"

namespace gridfold {
namespace {

// An overload outlasts the start that caused it, so it costs about three times what a needless wait does.
constexpr double kMaxOverloadChance = 0.25;

constexpr double kLeastSlots = 0.1;  // Jobs get so much of one slot, however busy the machine is.
constexpr MachineLoad kCalm = OverloadWatch::kCalm;

struct Band {
  double below;
  std::string_view name;
  std::optional<double> prior;
};

constexpr double kBeyond = std::numeric_limits<double>::infinity();
constexpr std::array<Band, 4> kSizeBands{
    {{1e6, "under 1 MB"}, {1e7, "1 to 10 MB"}, {1e8, "10 to 100 MB"}, {kBeyond, "over 100 MB"}}};
constexpr std::array<Band, 3> kRowBands{{{1e4, "under 10,000"}, {1e5, "10,000 to 100,000"}, {kBeyond, "over 100,000"}}};

// What is left below the threshold of overload. Light jobs, which never wait, need some of it.
constexpr std::array<Band, 4> kCpuBands{
    {{0.05, "under 5%", 0.95}, {0.1, "5 to 10%", 0.1}, {0.25, "10 to 25%", 0.05}, {kBeyond, "over 25%", 0.02}}};
constexpr std::array<Band, 3> kRoomBands{{{0, "none", 0.95}, {0.1, "0 to 10%"}, {kBeyond, "over 10%"}}};

Trait trait_in(std::span<const Band> bands, std::string_view attribute, double value) {
  const Band& band = *std::ranges::find_if(bands, [value](const Band& next) { return value < next.below; });
  return {attribute, band.name, band.prior};
}

class BayesQueue final : public QueuePolicy {
 public:
  [[nodiscard]] const Candidate* choose(std::span<const Candidate> candidates, Instant now) const override {
    const auto rank = [this](const Candidate& task) {
      const double left = static_cast<double>(task.bytes_left) / (1U << task.job->ticket.priority);
      return std::tuple(!task.is_repeat, !is_light(task), left, task.job->arrival);
    };
    const Candidate* best = nullptr;
    for (const Candidate& task : candidates) {
      if ((best == nullptr || rank(task) < rank(*best)) && may_start(task, now)) best = &task;
    }
    return best;
  }

  void on_start(const Candidate& task, Instant now) override {
    if (!is_light(task) && !is_awaited(task)) classifier_.note_start(traits_of(task, now));
    add_slots(1, now);
  }

  void on_end(const QueuedJob& /*job*/, Instant now) override { add_slots(-1, now); }

  void on_load(const OverloadWatch& machine, Instant now) override {
    sample_ = machine.sample();
    const MachineLoad& load = sample_.load;
    classifier_.label(load.cpu > cpu_aim_ || load.memory > kCalm.memory || load.disk > kCalm.disk);
    sampled_ = counted_ = now;
    used_cpu_ = 0;

    // Where the other software alone keeps the machine from recovering, waiting for that would be in vain. Only of the
    // CPU is its part known.
    const bool lacks_cpu = machine.limits().cpu != kCalm.cpu;
    const bool can_recover = others_cpu() + sample_.slot_cpu * kLeastSlots <= machine.limits().cpu;
    cpu_aim_ = can_recover ? machine.limits().cpu : kCalm.cpu;
    lacks_only_cpu_ = lacks_cpu && load.memory <= kCalm.memory && load.disk <= kCalm.disk;
  }

  [[nodiscard]] std::vector<Lesson> lessons() const override { return classifier_.lessons(); }

 private:
  [[nodiscard]] bool may_start(const Candidate& task, Instant now) const {
    if (task.is_repeat || is_light(task)) return true;
    if (slots_.level() == 0 && slots_.mean(now) < kLeastSlots) return true;
    if (slots_.level() > 0 && slots_.level() * sample_.slot_cpu >= 1 - others_cpu()) return false;  // No core is free.
    return is_awaited(task) || classifier_.chance(traits_of(task, now)) <= kMaxOverloadChance;
  }

  // All that its job has to do here would fill the machine for less than one sample.
  [[nodiscard]] bool is_light(const Candidate& task) const {
    const double seconds =
        to_seconds(task.job->served) + to_seconds(task.job->last_task.value_or(Duration())) * task.tasks_left;
    return seconds * sample_.slot_cpu < to_seconds(kLoadSampleGap);
  }

  // The whole job waits for a node that lends its tasks, and to end an overload there would slow it most.
  [[nodiscard]] bool is_awaited(const Candidate& task) const { return task.is_lending && lacks_only_cpu_; }

  [[nodiscard]] double others_cpu() const { return sample_.load.cpu - sample_.own_cpu; }
  [[nodiscard]] double cpu_of(double slots) const { return std::min(slots * sample_.slot_cpu, 1 - others_cpu()); }

  // By our own tasks since the last sample, in seconds of the whole machine.
  [[nodiscard]] double used_cpu(Instant now) const {
    return used_cpu_ + cpu_of(slots_.level()) * to_seconds(now - counted_);
  }

  void add_slots(double change, Instant now) {
    used_cpu_ = used_cpu(now);
    counted_ = now;
    slots_.add(change, now);
  }

  // What a sample would say that was taken at the task's end.
  [[nodiscard]] double cpu_with(const Candidate& task, Instant now) const {
    const double ahead =
        to_seconds(std::clamp(task.job->last_task.value_or(kLoadSampleGap), Duration(1), kLoadSampleGap));
    return others_cpu() + (used_cpu(now) + cpu_of(slots_.level() + 1) * ahead) / (to_seconds(now - sampled_) + ahead);
  }

  [[nodiscard]] std::array<Trait, 6> traits_of(const Candidate& task, Instant now) const {
    return {Trait{"kind", task.job->ticket.kind},
            trait_in(kSizeBands, "size", static_cast<double>(task.bytes_left)),
            trait_in(kRowBands, "rows", static_cast<double>(task.rows)),
            trait_in(kCpuBands, "free cpu", cpu_aim_ - cpu_with(task, now)),
            trait_in(kRoomBands, "free memory", kCalm.memory - sample_.load.memory),
            trait_in(kRoomBands, "free disk", kCalm.disk - sample_.load.disk)};
  }

  OverloadClassifier classifier_;
  LoadSample sample_;
  double cpu_aim_ = kCalm.cpu;  // What the next sample is to stay under.
  bool lacks_only_cpu_ = false;
  Usage slots_{kLoadSampleGap / 4};
  Instant sampled_{};
  Instant counted_{};
  double used_cpu_ = 0;  // Until `counted_`.
};

std::unique_ptr<QueuePolicy> make_bayes_queue(const QueueSettings& /*settings*/) {
  return std::make_unique<BayesQueue>();
}

}  // namespace

const QueueKind kBayesQueue{"bayes", make_bayes_queue};

}  // namespace gridfold
