// What the rounds of one job share on a node: its snapshot as the kind has prepared it, and the input of borrowed
// tasks.
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include "agent/kinds/rounds.hpp"
#include "agent/node/jobs/pinned_stage.hpp"
#include "agent/node/jobs/split_stash.hpp"
#include "agent/worker/effects.hpp"

namespace gridfold {

// Safe to use from any thread.
class WarmInput final : private Snapshot, public std::enable_shared_from_this<WarmInput> {
 public:
  using PinSource = std::function<Result<PinnedStage>(const wire::BriefT& brief)>;

  // `brief` is that of the first round to come here.
  WarmInput(wire::BriefT brief, PinSource pin_source, bool at_owner, MemoryBudget& budget)
      : brief_(std::move(brief)),
        pin_source_(std::move(pin_source)),
        at_owner_(at_owner),
        budget_(budget),
        stash_(budget) {}

  // To be called until it is ready, when it lets go of the store's snapshot. An error stays.
  [[nodiscard]] Result<> prepare_some();
  [[nodiscard]] bool is_ready() const { return ready_; }

  // Once it is ready: as pin_stage, and Coverage's `contents`.
  [[nodiscard]] Result<PinnedStage> pin(const wire::BriefT& brief, std::shared_ptr<const Stage> loaded) const;
  [[nodiscard]] std::uint64_t contents() const { return sizes_.empty() ? 0 : digest_ | 1U; }

  [[nodiscard]] Result<> keep_borrowed(const MovedTask& task, std::span<const Split> splits);
  [[nodiscard]] Result<std::vector<Split>> read_borrowed(const MovedTask& task) const;

 private:
  [[nodiscard]] std::span<const SplitSize> splits() const override { return sizes_; }
  [[nodiscard]] Result<Split> read(std::size_t index) const override { return stash_.get(index); }
  [[nodiscard]] std::span<const ColumnRange> bounds(std::size_t /*index*/) const override { return {}; }
  [[nodiscard]] TableVersion version() const override { return version_; }
  [[nodiscard]] Result<> for_each_unseen_span(
      Seen& /*seen*/, const std::function<Result<>(const SeriesSpan&)>& /*visit*/) const override {
    return fail(Errc::unsupported, "prepared splits do not list their series");
  }

  [[nodiscard]] Result<> begin();
  [[nodiscard]] Result<> step();

  const wire::BriefT brief_;
  const PinSource pin_source_;
  const bool at_owner_;
  MemoryBudget& budget_;
  SplitStash stash_;  // Nothing is borrowed before it is ready, so its own splits come first.

  mutable std::mutex mutex_;
  PinnedStage source_;
  std::unique_ptr<Preparation> preparation_;
  std::size_t next_split_ = 0;
  Result<> outcome_;
  std::map<MovedTask, std::vector<std::size_t>> borrowed_;  // Places in the stash.

  std::atomic<bool> ready_ = false;  // The rest is then constant.
  std::vector<SplitSize> sizes_;
  TableVersion version_;
  std::uint64_t digest_ = 0;
  bool stays_ = false;
};

}  // namespace gridfold
