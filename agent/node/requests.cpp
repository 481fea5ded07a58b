#include "agent/node/requests.hpp"

#include <algorithm>
#include <random>
#include <utility>
#include <vector>

namespace gridfold {
namespace {

constexpr Duration kMaxCatchUp = std::chrono::seconds(2);

}  // namespace

wire::ReplyT as_reply(Result<wire::ReplyT> outcome) {
  if (outcome) return std::move(*outcome);
  wire::ReplyT reply;
  reply.error = outcome.error().message;
  reply.error_code = static_cast<std::uint8_t>(outcome.error().code);
  return reply;
}

Result<wire::ReplyT> outcome_of(wire::ReplyT reply) {
  if (reply.error.empty()) return reply;
  return Failure(Error{Errc{reply.error_code}, std::move(reply.error)});
}

Requests::Requests(EventLoop& loop, Send send)
    : send_(std::move(send)),
      next_id_(std::uint64_t{std::random_device{}()} << 32),
      alarm_(loop, [this] { expire(); }) {}

void Requests::ask(wire::RequestT request, Duration grace, Done done) {
  const std::uint64_t id = request.id = next_id_++;
  send(open_[id] = {std::move(request), EventLoop::now(), grace, std::move(done)});
  set_alarm();
}

void Requests::take(NodeId from, wire::ReplyT reply) {
  const auto open = open_.find(reply.id);
  if (open == open_.end() || open->second.reply || !open->second.sent_to.contains(from)) return;
  if (!is_ahead(reply)) return open_.extract(open).mapped().done(outcome_of(std::move(reply)));
  open->second.reply = std::move(reply);
  open->second.replied = EventLoop::now();
  set_alarm();
}

void Requests::note_record(RecordStamp held) {
  held_ = held;
  set_alarm();
}

bool Requests::is_ahead(const wire::ReplyT& reply) const {
  return RecordStamp{Term{reply.record_term}, reply.record_version} > held_;
}

void Requests::direct_to(std::optional<NodeId> coordinator) {
  coordinator_ = coordinator;
  set_alarm();
  for (auto& [id, open] : open_) send(open);
}

void Requests::send(Open& open) {
  if (!coordinator_ || open.reply) return;
  open.sent_to.insert(*coordinator_);
  send_(*coordinator_, open.request);
}

Instant Requests::deadline(const Open& open) const {
  if (open.reply) return open.replied + (is_ahead(*open.reply) ? kMaxCatchUp : Duration{});
  return open.asked + (coordinator_ ? kMaxReplyTime : open.grace);
}

void Requests::set_alarm() {
  Instant first = kNever;
  for (const auto& [id, open] : open_) first = std::min(first, deadline(open));
  alarm_.set(first);
}

void Requests::expire() {
  std::vector<std::uint64_t> overdue;
  for (const auto& [id, open] : open_) {
    if (deadline(open) <= EventLoop::now()) overdue.push_back(id);
  }
  for (const std::uint64_t id : overdue) {
    Open open = std::move(open_.extract(id).mapped());
    open.done(open.reply
                  ? outcome_of(std::move(*open.reply))
                  : fail(Errc::missing_node,
                         "no coordinator answered; most of the voters must be up, and `gridfold status` lists them"));
  }
  set_alarm();
}

}  // namespace gridfold
