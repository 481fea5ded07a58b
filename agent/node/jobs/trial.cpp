#include "agent/node/jobs/trial.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "agent/engine/piece_keys.hpp"
#include "agent/node/jobs/charged_fold.hpp"

namespace gridfold {
namespace {

double size_of(const std::vector<Bytes>& pieces) {
  double bytes = 0;
  for (const Bytes& piece : pieces) bytes += static_cast<double>(piece.size());
  return bytes;
}

// Runs `work`, and adds the CPU time that it took to `seconds`.
template <class Work>
Result<> timed(double& seconds, Work work) {
  const Duration before = thread_cpu_time();
  Result<> done = work();
  seconds += to_seconds(std::max(thread_cpu_time() - before, Duration(1)));
  return done;
}

}  // namespace

Result<wire::TrialT> run_trial(const PinnedStage& pinned, MemoryBudget& budget, const TaskPoolOptions& pool) {
  wire::TrialT trial{.tasks = static_cast<std::uint32_t>(pinned.tasks.size()), .slots = pool.threads};
  if (trial.tasks == 0) return trial;
  for (const TaskSize& task : pinned.tasks) {
    trial.bytes += task.bytes;
    trial.rows += task.rows;
  }

  const std::set<std::uint32_t> tried{0, trial.tasks - 1};
  double input_bytes = 0;
  double mapping_seconds = 0;
  double encoding_seconds = 0;
  std::vector<Bytes> apart;
  ChargedFold fold(pinned.stage, budget);
  for (const std::uint32_t task : tried) {
    input_bytes += static_cast<double>(pinned.tasks[task].bytes);
    GRIDFOLD_TRY(timed(mapping_seconds, [&]() -> Result<> {
      GRIDFOLD_ASSIGN(const std::vector<Split> splits, pinned.read(task));
      for (const Split& split : splits) GRIDFOLD_TRY(fold.map(split));
      return {};
    }));
    GRIDFOLD_TRY(timed(encoding_seconds, [&] { return fold.drain(append_to(apart)); }));
  }
  std::vector<Bytes> together;
  for (const Bytes& piece : apart) GRIDFOLD_TRY(fold.merge(piece));
  GRIDFOLD_TRY(fold.drain(append_to(together)));
  GRIDFOLD_ASSIGN(const KeySample keys, engine::sample_keys(together, pinned.stage->partial_shape()));

  trial.speed = pool.cores() * input_bytes / mapping_seconds;
  trial.encoding_speed = std::min(pool.cores(), 1.0) * size_of(apart) / encoding_seconds;
  trial.partial_bytes = size_of(apart) / static_cast<double>(tried.size());
  if (!apart.empty()) trial.partial_growth = std::clamp(std::log2(size_of(together) / trial.partial_bytes), 0.0, 1.0);
  trial.key_sample = keys.hashes();
  return trial;
}

}  // namespace gridfold
