#include "tools/sim/network.hpp"

#include <algorithm>
#include <utility>

namespace gridfold::sim {

Network::Network(const Model& model, Agenda& agenda) : model_(model), agenda_(agenda), links_(1) {
  for (const NodeModel& node : model.nodes) {
    links_.push_back({node.uplink});
    links_.push_back({node.downlink});
  }
}

Network::Path& Network::path_between(std::size_t from, std::size_t to) {
  const auto [entry, is_new] = paths_.try_emplace({from, to});
  Path& path = entry->second;
  if (!is_new) return path;
  path.delay = model_.scenario.path(from, to).round_trip / 2;
  path.links = {1 + 2 * from, 2 + 2 * to, 0};
  if (const lab::ScenarioLink* own = model_.scenario.link_between(from, to); own != nullptr && own->mb_s) {
    path.links[2] = links_.size();
    links_.push_back({{lab::rate_of(own->mb_s).value}});
  }
  for (std::size_t& link : path.links) link = links_[link].rate.is_limited() ? link : 0;
  return path;
}

void Network::send_control(std::size_t from, std::size_t to, double bytes, Action on_arrival) {
  Path& path = path_between(from, to);
  double left = agenda_.seconds();
  for (const std::size_t place : path.links) {
    if (place == 0) continue;
    Link& link = links_[place];
    link.control_free = link.rate.end_of(bytes, std::max(agenda_.seconds(), link.control_free));
    left = std::max(left, link.control_free);
    take_from_flows(place, bytes);
  }
  path.last_control = std::max(path.last_control, instant_at(left + to_seconds(path.delay)));
  agenda_.at(path.last_control, std::move(on_arrival));
}

// Their forecasts then come too early, and are made again.
void Network::take_from_flows(std::size_t link, double bytes) {
  const auto is_held_back = [link](const Path* flow) { return flow->share.bottleneck == link; };
  const auto held_back = static_cast<double>(std::ranges::count_if(links_[link].flows, is_held_back));
  for (Path* flow : links_[link].flows) {
    if (is_held_back(flow)) flow->left += bytes / held_back;
  }
}

ParcelId Network::send_bulk(std::size_t from, std::size_t to, Parcel parcel) {
  Path& path = path_between(from, to);
  const ParcelId id{++parcels_};
  if (path.links == lab::Links{}) {
    const double now = agenda_.seconds();
    const double seconds = model_.scenario.transfer ? parcel.bytes / model_.private_rate(from, to, now) : 0;
    deliver(path, std::move(parcel), instant_at(now + std::min(seconds, 2 * lab::kMaxSeconds)));
    return id;
  }
  path.waiting.push_back({id, std::move(parcel)});
  if (path.waiting.size() == 1) begin_flow(path);
  return id;
}

double Network::unsent(std::size_t from, std::size_t to, ParcelId id) const {
  const Path& path = paths_.at({from, to});
  const auto found = std::ranges::find(path.waiting, id, &Waiting::id);
  if (found == path.waiting.end()) return 0;
  if (found != path.waiting.begin()) return found->parcel.bytes;
  return std::clamp(path.left - path.share.rate * (agenda_.seconds() - path.since), 0.0, found->parcel.bytes);
}

bool Network::cancel(std::size_t from, std::size_t to, ParcelId id) {
  Path& path = path_between(from, to);
  const auto found = std::ranges::find(path.waiting, id, &Waiting::id);
  if (found == path.waiting.end()) return false;
  if (found == path.waiting.begin()) {
    next_parcel(path);
  } else {
    path.waiting.erase(found);
  }
  return true;
}

void Network::deliver(Path& path, Parcel parcel, Instant left) {
  path.last_arrival = std::max(path.last_arrival, left + path.delay);
  agenda_.at(path.last_arrival, std::move(parcel.on_arrival));
  if (parcel.on_receipt) agenda_.at(path.last_arrival + path.delay, std::move(parcel.on_receipt));
}

void Network::begin_flow(Path& path) {
  path.left = path.waiting.front().parcel.bytes;
  path.since = agenda_.seconds();
  path.share = {};
  for (const std::size_t link : path.links) {
    if (link == 0) continue;
    links_[link].flows.push_back(&path);
    touch(link);
    watch(link);
  }
}

void Network::next_parcel(Path& path) {
  path.waiting.pop_front();
  if (!path.waiting.empty()) {
    path.left = path.waiting.front().parcel.bytes;
    path.since = agenda_.seconds();
    return forecast(path);
  }
  ++path.forecasts;
  for (const std::size_t link : path.links) {
    if (std::erase(links_[link].flows, &path) > 0) touch(link);
  }
}

void Network::catch_up(Path& path) {
  const double now = agenda_.seconds();
  path.left -= path.share.rate * (now - std::exchange(path.since, now));
}

void Network::forecast(Path& path) {
  constexpr double kRoundingBytes = 0.01;
  const std::uint64_t number = ++path.forecasts;
  if (path.share.rate == 0) return;
  const Instant end = instant_at(path.since + path.left / path.share.rate);
  agenda_.at(path.left > kRoundingBytes ? std::max(end, agenda_.now() + Duration(1)) : end, [this, &path, number] {
    if (number != path.forecasts) return;
    catch_up(path);
    if (path.left > kRoundingBytes) return forecast(path);
    deliver(path, std::move(path.waiting.front().parcel), agenda_.now());
    next_parcel(path);
  });
}

// Follows a link's changes of rate for as long as it has flows.
void Network::watch(std::size_t link) {
  if (std::exchange(links_[link].watched, true)) return;
  agenda_.at(instant_at(links_[link].rate.next_change(agenda_.seconds())), [this, link] {
    links_[link].watched = false;
    if (links_[link].flows.empty()) return;
    touch(link);
    watch(link);
  });
}

// All the changes of one instant share one new division.
void Network::touch(std::size_t link) {
  if (touched_.empty()) agenda_.at(agenda_.now(), [this] { share_links(); });
  touched_.push_back(link);
}

// Only flows that a chain of shared links ties to a touched one can change.
void Network::share_links() {
  ++sharings_;
  std::vector<Path*> flows;
  std::vector<lab::Links> routes;
  while (!touched_.empty()) {
    Link& link = links_[touched_.back()];
    touched_.pop_back();
    if (std::exchange(link.visited, sharings_) == sharings_) continue;
    for (Path* flow : link.flows) {
      if (std::exchange(flow->visited, sharings_) == sharings_) continue;
      flows.push_back(flow);
      routes.push_back(flow->links);
      touched_.insert(touched_.end(), flow->links.begin(), flow->links.end());
    }
  }
  const std::vector<lab::Share> shares = lab::share_fairly(
      routes, [this](std::size_t link) { return link == 0 ? kForever : links_[link].rate.at(agenda_.seconds()); });
  for (std::size_t flow = 0; flow < flows.size(); ++flow) {
    Path& path = *flows[flow];
    catch_up(path);
    if (std::exchange(path.share, shares[flow]).rate != shares[flow].rate) forecast(path);
  }
}

}  // namespace gridfold::sim
