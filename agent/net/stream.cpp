#include "agent/net/stream.hpp"

#include <algorithm>
#include <utility>

#include "schema/limits.hpp"

namespace gridfold::net {

// A message takes one place in the stream after its last byte, so that an empty one can be acknowledged too.
void Outbox::push(Message message, std::function<void()> on_settled) {
  end_ += message.bytes.size() + 1;
  queue_.push_back({std::move(message), std::move(on_settled), end_});
}

void Outbox::cancel(Ticket ticket) {
  const auto entry = std::ranges::find(queue_, ticket, [](const Entry& queued) { return queued.message.ticket; });
  if (entry == queue_.end()) return;
  entry->cancelled = true;
  entry->message.bytes = Bytes();
}

void Outbox::cut(std::uint32_t max_bytes, Frame& frame) {
  const Entry& entry = *std::ranges::upper_bound(queue_, sent_, {}, &Entry::end);
  frame.offset = sent_;
  if (entry.cancelled) {
    frame.skip_to = sent_ = entry.end;
    return;
  }
  const ByteView whole = entry.message.bytes;
  const ByteView rest = whole.last(static_cast<std::size_t>(entry.end - 1 - sent_));
  const ByteView piece = rest.first(std::min<std::size_t>(rest.size(), max_bytes));
  frame.data.assign(piece.begin(), piece.end());
  if (rest.size() == whole.size()) {
    frame.topic = raw(entry.message.topic);
    frame.message_bytes = static_cast<std::uint32_t>(whole.size());
  }
  sent_ = piece.size() == rest.size() ? entry.end : sent_ + piece.size();
}

bool Outbox::acknowledge(std::uint64_t offset, Callbacks& settled) {
  if (offset <= acknowledged_ || offset > end_) return false;
  acknowledged_ = offset;
  sent_ = std::max(sent_, offset);
  for (; !queue_.empty() && queue_.front().end <= offset; queue_.pop_front()) {
    if (queue_.front().on_settled) settled.push_back(std::move(queue_.front().on_settled));
  }
  if (queue_.empty()) queue_.shrink_to_fit();
  return true;
}

void Outbox::abandon(Callbacks& settled) {
  acknowledge(end_, settled);
  acknowledged_ = sent_ = end_ = 0;
}

std::optional<Message> Inbox::accept(const Frame& frame) {
  if (frame.offset > received_) return std::nullopt;
  if (frame.skip_to > received_) {
    partial_ = {};
    missing_ = 0;
    received_ = frame.skip_to;
  }
  if (frame.skip_to != 0) return std::nullopt;
  ByteView piece = frame.data;
  if (const std::uint64_t repeated = received_ - frame.offset; repeated > 0) {
    if (!in_mid_message() || repeated >= piece.size()) return std::nullopt;
    piece = piece.subspan(static_cast<std::size_t>(repeated));  // A resent piece may be cut differently.
  }
  const std::uint32_t missing = in_mid_message() ? missing_ : frame.message_bytes;
  if (missing > kMaxMessageBytes || piece.size() > missing) return std::nullopt;
  if (!in_mid_message()) {
    partial_.topic = Topic{frame.topic};
    partial_.bytes.reserve(missing);
  }
  partial_.bytes.insert(partial_.bytes.end(), piece.begin(), piece.end());
  missing_ = missing - static_cast<std::uint32_t>(piece.size());
  received_ += piece.size();
  if (in_mid_message()) return std::nullopt;
  ++received_;
  return std::exchange(partial_, {});
}

}  // namespace gridfold::net
