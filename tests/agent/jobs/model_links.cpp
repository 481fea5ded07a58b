#include "tests/agent/jobs/model_links.hpp"

namespace gridfold::test {
namespace {

constexpr Duration kResendGap = std::chrono::milliseconds(200);
constexpr Duration kGiveUpAfter = std::chrono::seconds(6);

}  // namespace

void ModelLinks::send(Path path, Instant due, sim::Action on_arrival, sim::Action on_settled) {
  const election::Weather& weather = cluster_.weather;
  due += weather.jitter * cluster_.draw(250) / 1000;
  if (cluster_.draw(100) < weather.lost_percent) due += kResendGap;
  std::deque<Parcel>& queue = queues_[path];
  queue.push_back({due, believed_[{path.from, path.to}], std::move(on_arrival), std::move(on_settled)});
  if (queue.size() == 1) agenda_.at(due, [this, path] { pump(path); });
}

void ModelLinks::pump(Path path) {
  std::deque<Parcel>& queue = queues_[path];
  const bool passes = cluster_.carries(path.from, path.to);
  const auto is_current = [&] { return queue.front().session == session(path.from, path.to); };
  if (passes) {
    note_contact(path.from, path.to);
  } else if (queue.front().session == believed_[{path.from, path.to}]) {
    if (agenda_.now() < queue.front().due + kGiveUpAfter) {
      return agenda_.at(agenda_.now() + kResendGap, [this, path] { pump(path); });
    }
    break_session(path.from, path.to);
  }
  const bool arrives = passes && is_current();
  const Parcel parcel = std::move(queue.front());
  queue.pop_front();
  if (!queue.empty()) agenda_.at(queue.front().due, [this, path] { pump(path); });
  if (arrives) parcel.on_arrival();
  if (parcel.on_settled) parcel.on_settled();
}

void ModelLinks::catch_up(NodeId at, NodeId peer) {
  const std::uint32_t present = session(at, peer);
  if (std::exchange(believed_[{at, peer}], present) != present) on_lost_(at, peer);
}

void ModelLinks::note_contact(NodeId a, NodeId b) {
  catch_up(a, b);
  catch_up(b, a);
}

void ModelLinks::restart(NodeId node) {
  for (const NodeId peer : cluster_.nodes()) believed_[{node, peer}] = ++session(node, peer);
}

void ModelLinks::break_session(NodeId a, NodeId b) {
  if (a == b) return;
  ++session(a, b);
  catch_up(a, b);
}

}  // namespace gridfold::test
