#include "agent/node/jobs/stage_runner.hpp"

#include <algorithm>

#include "schema/random.hpp"

namespace gridfold {
namespace {

using namespace std::chrono_literals;

// The part of the memory cap in which a run holds back partials that may yet be lost.
constexpr std::uint64_t kCapPerHeldBytes = 16;

constexpr Duration kAbandonCheckGap = 100ms;
constexpr Duration kMaxTimeout = 24h;

}  // namespace

StageRunner::StageRunner(const JobContext& context, const JobRequest& request, const ChosenPolicy& policy,
                         const std::function<bool()>& abandoned)
    : context_(context),
      request_(request),
      policy_(policy),
      abandoned_(abandoned),
      check_at_(started_ + kAbandonCheckGap) {}

Duration StageRunner::time_to_wait() const { return std::max(started_ + request_.wait - EventLoop::now(), {}); }

Result<StageOrder> StageRunner::order_for(wire::BriefT brief, bool may_move) const {
  const auto timeout =
      std::chrono::ceil<std::chrono::milliseconds>(std::clamp<Duration>(request_.timeout, 1ms, kMaxTimeout));
  if (request_.max_network) brief.max_network = std::max(*request_.max_network, sent_bytes_) - sent_bytes_;
  brief.threads = request_.threads;
  brief.job_id = request_.id;
  brief.queue = request_.queue;
  brief.priority = request_.priority;
  brief.mandate = request_.mandate;
  brief.no_cache = request_.no_cache || !may_move;
  brief.timeout_ms = static_cast<std::uint32_t>(timeout.count());
  GRIDFOLD_ASSIGN(const MergeShape merge, find_merge_shape(request_.merge));
  return StageOrder{.id = StageId{random_id()},
                    .brief = std::move(brief),
                    .policy = may_move ? policy_.text : std::string(kLocalPolicy.name),
                    .merge = may_move ? merge : MergeShape::direct,
                    .partial = request_.partial,
                    .local = request_.local,
                    .exported = request_.detach || request_.exported,
                    .wait = time_to_wait(),
                    .missing = given_up_,
                    .hold_bytes = context_.budget.cap() / kCapPerHeldBytes};
}

Result<JobReport> StageRunner::run(const StageOrder& order, const Merger& merger,
                                   const std::shared_ptr<const Stage>& stage) {
  merger.reset();
  StageEnding ending = await_ending(order, std::make_shared<Inbox>(stage), merger);
  if (auto* error = std::get_if<Error>(&ending)) return Failure(std::move(*error));
  auto& report = std::get<JobReport>(ending);
  sent_bytes_ += report.network_bytes;
  scope_.note_stage(order.brief, report);
  if (request_.partial && time_to_wait() == Duration()) given_up_ = report.missing;
  return std::move(report);
}

Result<> StageRunner::go_on() {
  if (EventLoop::now() < check_at_) return {};
  check_at_ = EventLoop::now() + kAbandonCheckGap;
  return abandoned_() ? fail(Errc::cancelled, "the job was cancelled") : Result<>();
}

StageEnding StageRunner::await_ending(const StageOrder& order, const std::shared_ptr<Inbox>& inbox,
                                      const Merger& merger) {
  JobHost* host = &context_.host;
  context_.loop.post([=] { host->submit(order, inbox); });
  Result<> going;
  while (going) {
    if (std::optional<Inbox::Item> item = inbox->take(kAbandonCheckGap)) {
      if (auto* ending = std::get_if<StageEnding>(&*item)) return std::move(*ending);
      if (std::holds_alternative<StartOver>(*item)) merger.reset();
      if (auto* piece = std::get_if<WaitingPiece>(&*item)) going = (*piece)().and_then(merger.merge);
      if (auto* own = std::get_if<ChargedFold>(&*item)) going = merger.absorb(std::move(*own));
    }
    if (going) going = go_on();
  }
  context_.loop.post([host, id = order.id] { host->cancel(id); });
  return going.error();
}

Result<JobReport> StageRunner::fold(const StageOrder& order, const std::shared_ptr<const Stage>& stage,
                                    std::shared_ptr<ChargedFold>& fold) {
  return run(order,
             {.reset = [&] { fold = std::make_shared<ChargedFold>(stage, context_.budget); },
              .merge = [&](ByteView piece) { return fold->merge(piece); },
              .absorb = [&](ChargedFold own) { return fold->absorb(std::move(own)); }},
             stage);
}

}  // namespace gridfold
