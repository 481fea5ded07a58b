// The task runner's effects on outputs: merging as a reducer, draining, and sending.
#include <algorithm>
#include <iterator>

#include "agent/engine/piece_keys.hpp"
#include "agent/node/copies/export_rule.hpp"
#include "agent/node/jobs/task_runner.hpp"
#include "agent/worker/partial_messages.hpp"

namespace gridfold {
namespace {

using Shares = std::vector<std::vector<Bytes>>;

struct DrainedOutput {
  std::vector<Bytes> pieces;
  event::Drained event;
};

Result<DrainedOutput> drain_all(std::vector<ChargedFold> folds, const effect::Drain& drain, const PinnedStage& pinned,
                                const Checkpoint& go_on) {
  ChargedFold whole = std::move(folds.back());
  folds.pop_back();
  GRIDFOLD_TRY(whole.absorb_all(std::move(folds)));
  whole.watch(go_on);
  DrainedOutput output{.event = {drain.wave}};
  GRIDFOLD_TRY(whole.drain(append_to(output.pieces)));
  if (drain.wave == kOwnOutput) GRIDFOLD_TRY(check_export_output(pinned, whole));
  for (const Bytes& piece : output.pieces) output.event.bytes += piece.size();
  if (output.event.bytes > drain.sample_above) {
    GRIDFOLD_ASSIGN(output.event.keys, engine::sample_keys(output.pieces, pinned.stage->partial_shape()));
  }
  return output;
}

}  // namespace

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

  auto encode = [folds = std::move(folds), drain, pinned = stage->pinned, go_on = unless_cancelled(stage->released),
                 share = compute_.options().cpu_share]() mutable {
    return drain_all(std::move(folds), drain, *pinned, paced(go_on, share));
  };
  pool_for_output(*stage).run(std::move(encode), [=, this](Result<DrainedOutput> output, Duration took) {
    if (!output) return answer(id, stage, event::Broke{output.error()});
    stage->drained[drain.wave] = std::move(output->pieces);
    stage->unsent.insert_or_assign(drain.wave, MemoryCharge(budget_, output->event.bytes));
    output->event.took = took;
    answer(id, stage, output->event);
  });
}

void TaskRunner::perform(StageId id, const StagePtr& stage, effect::Send& send) {
  std::vector<Bytes> pieces = std::exchange(stage->drained[send.wave], {});
  if (send.targets.size() == 1 || !stage->pinned) {
    return loop_.post(
        [=, this, pieces = std::move(pieces)]() mutable { send_shares(id, stage, send, {std::move(pieces)}); });
  }
  std::vector<PartSet> parts;
  std::ranges::transform(send.targets, std::back_inserter(parts), &wire::Target::parts);
  auto cut = [pieces = std::move(pieces), parts, plan = stage->pinned->stage] {
    return engine::share_out(pieces, plan->partial_shape(), parts);
  };
  pool_for_output(*stage).run(std::move(cut), [=, this](Result<Shares> shares, Duration) {
    if (!shares) return answer(id, stage, event::Broke{shares.error()});
    send_shares(id, stage, send, std::move(*shares));
  });
}

void TaskRunner::send_shares(StageId id, const StagePtr& stage, const effect::Send& send, Shares shares) {
  if (!is_open(id, stage)) return;
  std::vector<JobEnvelope> envelopes;
  for (std::size_t target = 0; target < shares.size(); ++target) {
    for (wire::PartialT& partial : partial_messages(send, target, std::move(shares[target]))) {
      envelopes.push_back({NodeId{send.targets[target].node()}, {id, std::move(partial)}});
    }
  }
  if (!stage->for_inbox.empty()) {
    const auto own = std::make_shared<OwnFolds>();
    own->folds = std::exchange(stage->for_inbox, {});
    for (const ChargedFold& fold : own->folds) own->bytes += fold.bytes();
    envelopes.back().message.unencoded = own;
  }
  const event::Sent sent{send.wave, static_cast<std::uint32_t>(envelopes.size())};
  const auto unsettled = std::make_shared<std::uint32_t>(sent.messages);
  for (JobEnvelope& envelope : envelopes) {
    events_.send(std::move(envelope), [=, this] {
      if (--*unsettled > 0) return;
      stage->unsent.erase(sent.wave);
      answer(id, stage, sent);
    });
  }
}

}  // namespace gridfold
