#include "agent/node/requests.hpp"

#include <algorithm>
#include <random>
#include <utility>
#include <vector>

namespace gridfold {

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

Requests::Requests(EventLoop& loop, std::function<void(const wire::RequestT&)> send)
    : send_(std::move(send)),
      next_id_(std::uint64_t{std::random_device{}()} << 32),
      alarm_(loop, [this] { expire(); }) {}

void Requests::ask(wire::RequestT request, Duration timeout, Done done) {
  const std::uint64_t id = request.id = next_id_++;
  const Instant deadline = EventLoop::now() + timeout;
  send_(request);
  open_.emplace(id, Open{std::move(request), deadline, std::move(done)});
  first_deadline_ = std::min(first_deadline_, deadline);
  alarm_.set(first_deadline_);
}

void Requests::take(wire::ReplyT reply) {
  if (const auto entry = open_.extract(reply.id)) entry.mapped().done(outcome_of(std::move(reply)));
}

void Requests::send_again() {
  for (const auto& [id, open] : open_) send_(open.request);
}

void Requests::expire() {
  const Instant now = EventLoop::now();
  std::vector<std::uint64_t> overdue;
  first_deadline_ = kNever;
  for (const auto& [id, open] : open_) {
    if (open.deadline <= now) {
      overdue.push_back(id);
    } else {
      first_deadline_ = std::min(first_deadline_, open.deadline);
    }
  }
  alarm_.set(first_deadline_);
  for (const std::uint64_t id : overdue) {
    open_.extract(id).mapped().done(
        fail(Errc::missing_node,
             "no coordinator answered; most of the voters must be up, and `gridfold status` lists them"));
  }
}

}  // namespace gridfold
