// The task runner's effects on outputs: merging as a reducer, draining, and sending.
#include <algorithm>
#include <iterator>

#include "agent/engine/piece_keys.hpp"
#include "agent/node/copies/export_rule.hpp"
#include "agent/node/jobs/task_runner.hpp"
#include "agent/worker/partial_messages.hpp"

namespace gridfold {
namespace {

using Shares = std::vector<OutgoingPieces>;

struct DrainedOutput {
  OutgoingPieces pieces;
  event::Drained event;
};

Result<DrainedOutput> drain_all(std::vector<ChargedFold> folds, const effect::Drain& drain, const PinnedStage& pinned,
                                const MemoryBudget& budget, const Checkpoint& go_on) {
  ChargedFold whole = std::move(folds.back());
  folds.pop_back();
  GRIDFOLD_TRY(whole.absorb_all(std::move(folds)));
  whole.watch(go_on);
  DrainedOutput output{OutgoingPieces(budget), {drain.wave}};
  GRIDFOLD_TRY(whole.drain([&](Bytes piece) { return output.pieces.add(std::move(piece)); }));
  if (drain.wave == kOwnOutput) GRIDFOLD_TRY(check_export_output(pinned, whole));
  output.event.bytes = output.pieces.bytes();
  if (output.event.bytes <= drain.sample_above) return output;
  const PartialShape shape = pinned.stage->partial_shape();
  GRIDFOLD_TRY(output.pieces.pour([&](const Bytes& piece) {
    return engine::sample_keys({&piece, 1}, shape).map([&](const KeySample& keys) {
      output.event.keys.add(keys.hashes());
    });
  }));
  return output;
}

Result<Shares> cut_into_shares(const OutgoingPieces& whole, const PartialShape& shape, std::span<const PartSet> parts,
                               const MemoryBudget& budget) {
  Shares shares;
  while (shares.size() < parts.size()) shares.emplace_back(budget, parts.size());
  GRIDFOLD_TRY(whole.pour([&](const Bytes& piece) -> Result<> {
    GRIDFOLD_ASSIGN(auto cut, engine::share_out({&piece, 1}, shape, parts));
    for (std::size_t share = 0; share < cut.size(); ++share) {
      for (Bytes& part : cut[share]) GRIDFOLD_TRY(shares[share].add(std::move(part)));
    }
    return {};
  }));
  return shares;
}

}  // namespace

// A partial that leaves in steps, each once the last has arrived. One that fits in memory takes a single step.
struct TaskRunner::Sending {
  Sending(effect::Send what, Shares pieces)
      : send(std::move(what)), shares(std::move(pieces)), numbered(shares.size()) {}

  Result<std::vector<JobEnvelope>> next_step(StageId id) {
    std::vector<JobEnvelope> envelopes;
    for (std::size_t target = 0; target < shares.size(); ++target) {
      if (numbered[target] > 0 && shares[target].empty()) continue;
      GRIDFOLD_ASSIGN(std::vector<Bytes> pieces, shares[target].take_some());
      for (wire::PartialT& partial : partial_messages(send, target, std::move(pieces))) {
        partial.sequence = send.head.sequence + numbered[target]++;
        if (!shares[target].empty()) partial.coverages.clear();
        envelopes.push_back({NodeId{send.targets[target].node()}, {id, std::move(partial)}});
      }
    }
    unsettled = static_cast<std::uint32_t>(envelopes.size());
    messages += unsettled;
    return envelopes;
  }

  effect::Send send;
  Shares shares;
  std::vector<std::uint32_t> numbered;  // Each target's messages so far.
  std::uint32_t messages = 0;
  std::uint32_t unsettled = 0;
};

void TaskRunner::perform(StageId id, const StagePtr& stage, effect::Merge& merge) {
  if (!stage->pinned) return;
  auto earlier = stage->reduced.extract(merge.wave);
  ChargedFold fold = earlier ? std::move(earlier.mapped()) : ChargedFold(stage->pinned->stage, budget_);
  auto merge_all = [fold = std::move(fold), pieces = std::move(merge.pieces)]() mutable -> Result<ChargedFold> {
    for (const Bytes& piece : pieces) GRIDFOLD_TRY(fold.merge(piece));
    return std::move(fold);
  };
  pool_for_output(*stage).run(std::move(merge_all), [=, this, wave = merge.wave](Result<ChargedFold> merged, Duration) {
    if (!merged) return answer(id, stage, event::Broke{merged.error()});
    stage->reduced.emplace(wave, std::move(*merged));
    answer(id, stage, event::Merged{wave});
  });
}

void TaskRunner::perform(StageId id, const StagePtr& stage, effect::Drain& drain) {
  std::vector<ChargedFold> folds;
  if (drain.wave == kOwnOutput) {
    folds = std::exchange(stage->idle, {});
    std::ranges::move(std::exchange(stage->accepted, {}), std::back_inserter(folds));
    if (stage->gathering->absorbing > 0) {
      const auto gathering = std::exchange(stage->gathering, std::make_shared<Gathering>());
      gathering->drain = drain;
      gathering->folds = std::move(folds);
      return;
    }
  } else if (auto reduced = stage->reduced.extract(drain.wave)) {
    folds.push_back(std::move(reduced.mapped()));
  }
  drain_folds(id, stage, drain, std::move(folds));
}

void TaskRunner::drain_folds(StageId id, const StagePtr& stage, const effect::Drain& drain,
                             std::vector<ChargedFold> folds) {
  if (stage->inbox) stage->for_inbox = std::exchange(folds, {});
  if (folds.empty()) return loop_.post([=, this] { answer(id, stage, event::Drained{drain.wave}); });

  auto encode = [this, folds = std::move(folds), drain, pinned = stage->pinned,
                 go_on = unless_cancelled(stage->released), share = compute_.options().cpu_share]() mutable {
    return drain_all(std::move(folds), drain, *pinned, budget_, paced(go_on, share));
  };
  pool_for_output(*stage).run(std::move(encode), [=, this](Result<DrainedOutput> output, Duration took) {
    if (!output) return answer(id, stage, event::Broke{output.error()});
    stage->unsent.insert_or_assign(drain.wave, MemoryCharge(budget_, output->pieces.bytes_in_memory()));
    stage->drained[drain.wave] = std::move(output->pieces);
    output->event.took = took;
    answer(id, stage, output->event);
  });
}

void TaskRunner::perform(StageId id, const StagePtr& stage, effect::Send& send) {
  OutgoingPieces pieces = std::exchange(stage->drained[send.wave], {});
  if (send.targets.size() == 1 || !stage->pinned) {
    Shares whole;
    whole.push_back(std::move(pieces));
    return loop_.post(
        [=, this, sending = std::make_shared<Sending>(send, std::move(whole))] { send_shares(id, stage, sending); });
  }
  std::vector<PartSet> parts;
  std::ranges::transform(send.targets, std::back_inserter(parts), &wire::Target::parts);
  auto cut = [this, pieces = std::move(pieces), parts, plan = stage->pinned->stage] {
    return cut_into_shares(pieces, plan->partial_shape(), parts, budget_);
  };
  pool_for_output(*stage).run(std::move(cut), [=, this](Result<Shares> shares, Duration) {
    if (!shares) return answer(id, stage, event::Broke{shares.error()});
    send_shares(id, stage, std::make_shared<Sending>(send, std::move(*shares)));
  });
}

void TaskRunner::send_shares(StageId id, const StagePtr& stage, const std::shared_ptr<Sending>& sending) {
  if (!is_open(id, stage)) return;
  Result<std::vector<JobEnvelope>> envelopes = sending->next_step(id);
  if (!envelopes) return answer(id, stage, event::Broke{envelopes.error()});
  if (envelopes->empty()) {
    stage->unsent.erase(sending->send.wave);
    return answer(id, stage, event::Sent{sending->send.wave, sending->messages});
  }
  if (!stage->for_inbox.empty()) {
    const auto own = std::make_shared<OwnFolds>();
    own->folds = std::exchange(stage->for_inbox, {});
    for (const ChargedFold& fold : own->folds) own->bytes += fold.bytes();
    envelopes->back().message.unencoded = own;
  }
  for (JobEnvelope& envelope : *envelopes) {
    events_.send(std::move(envelope), [=, this] {
      if (--sending->unsettled == 0) send_shares(id, stage, sending);
    });
  }
}

}  // namespace gridfold
