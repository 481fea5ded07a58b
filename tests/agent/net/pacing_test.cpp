// Filling a link without holding up heartbeats, and measuring it. All times are the model's.
#include <algorithm>

#include "tests/agent/net/model.hpp"
#include "tests/support/support.hpp"

namespace gridfold::net::model {
namespace {

struct Path {
  double rate;
  Duration round_trip;
};

constexpr double kRadio = 6250;  // 50 kbit/s
constexpr Path kPaths[] = {{kRadio, 60ms}, {kRadio, 600ms}, {1e5, 2ms},   {1e5, 200ms},
                           {1e6, 20ms},    {1e6, 600ms},    {1e7, 200us}, {5e6, 60ms}};

std::string name_of(const Path& path) { return fmt::format("{} B/s, {} ms", path.rate, path.round_trip / 1.0ms); }

double measured_rate(World& world, std::size_t end) {
  return world.at(end).link->rate().value_or(BytesPerSecond{}).value;
}

bool is_near(double measured, double truth) { return measured > 0.8 * truth && measured < 1.2 * truth; }

struct Load {
  double share_of_link = 0;  // Filled with the messages' own bytes.
  Duration worst_wait{};     // Of a heartbeat, beyond half a round trip.
};

// Keeps every one of `senders` busy for `warm_up` and then for `span`, beside heartbeats from the first.
Load run_transfers(World& world, const std::vector<std::size_t>& senders, Duration warm_up, Duration span) {
  const Conditions& conditions = world.conditions;
  const auto size =
      static_cast<std::size_t>(conditions.rate * to_seconds(span) / 40 / static_cast<double>(senders.size()));
  std::uint64_t settled = 0;
  std::function<void(std::size_t)> send_next = [&](std::size_t end) {
    world.send(end, Lane::bulk, Bytes(size), [&, end] {
      settled += size;
      send_next(end);
    });
  };
  for (const std::size_t end : senders) {
    for (std::size_t ahead = 0; ahead < 20 * senders.size(); ++ahead) send_next(end);
  }
  world.run_for(warm_up);
  settled = 0;
  const Instant start = world.now();
  Load load;
  std::vector<Heard>& heard = world.at(senders[0] ^ 1).heard;
  for (std::uint8_t beat = 0; world.now() < start + span; ++beat) {
    const Instant sent = world.now();
    world.send(senders[0], beat % 2 == 0 ? Lane::lossy : Lane::control, {beat});
    REQUIRE(world.run_until([&] {
      return std::ranges::any_of(std::exchange(heard, {}),
                                 [](const Heard& one) { return one.message && one.message->bytes.size() == 1; });
    }));
    load.worst_wait = std::max(load.worst_wait, world.now() - sent - conditions.round_trip / 2);
    world.run_for(span / 20);
  }
  load.share_of_link = static_cast<double>(settled) / to_seconds(world.now() - start) / conditions.rate;
  return load;
}

Duration span_for(const Path& path) {
  return std::max({Duration(1s), 8 * path.round_trip, from_seconds(2e5 / path.rate)});
}

TEST_CASE("one transfer fills a link, measures it, and leaves heartbeats prompt") {
  for (const Path& path : kPaths) {
    INFO(name_of(path));
    World world({.rate = path.rate, .round_trip = path.round_trip, .busy = 10ms});
    const Load load = run_transfers(world, {0}, 12 * path.round_trip + 1s, span_for(path));
    CHECK(load.share_of_link > 0.75);
    CHECK(load.worst_wait < 100ms + from_seconds(4000 / path.rate));
    CHECK(is_near(measured_rate(world, 0), path.rate));
  }
}

TEST_CASE("transfers that share an uplink fill it and keep its queue short") {
  for (const Path& path : kPaths) {
    INFO(name_of(path));
    World world({.rate = path.rate, .round_trip = path.round_trip, .busy = 10ms, .peers = 6});
    for (std::size_t end = 0; end < 12; end += 2) world.send(end, Lane::lossy, {});
    world.run_for(5s);
    const Load load = run_transfers(world, {0, 2, 4, 6, 8, 10},
                                    12 * path.round_trip + from_seconds(1 + 6e4 / path.rate), span_for(path));
    CHECK(load.share_of_link > 0.55);  // On the radio, small chunks are a third header.
    CHECK(load.worst_wait < 200ms + from_seconds(6000 / path.rate));
  }
}

TEST_CASE("transfers in both directions fill both") {
  for (const Path& path : kPaths) {
    INFO(name_of(path));
    World world({.rate = path.rate, .round_trip = path.round_trip, .busy = 10ms});
    const Load load = run_transfers(world, {0, 1}, 12 * path.round_trip + 1s, span_for(path));
    CHECK(load.share_of_link > 2 * 0.65);
    CHECK(is_near(measured_rate(world, 0), path.rate));
  }
}

// The time that probes from all of `ends` at once take.
Duration probe_from(World& world, const std::vector<std::size_t>& ends, std::uint64_t budget) {
  const Instant start = world.now();
  std::size_t done = 0;
  for (const std::size_t end : ends) {
    world.probe(end, budget, [&](std::uint64_t spent) {
      CHECK(spent <= budget);
      ++done;
    });
  }
  REQUIRE(world.run_until([&] { return done == ends.size(); }));
  return world.now() - start;
}

TEST_CASE("a probe finds the rate and the round trip on a busy machine") {
  for (const Path& path : kPaths) {
    for (std::uint32_t seed = 1; seed <= 3; ++seed) {
      INFO(name_of(path), ", seed ", seed);
      World world({.rate = path.rate, .round_trip = path.round_trip, .busy = 10ms, .seed = seed});
      const Duration took = probe_from(world, {0}, 2'000'000);
      const double round_trip = to_seconds(world.at(0).link->round_trip().value_or(0s));
      CHECK(is_near(measured_rate(world, 0), path.rate));
      CHECK(is_near(round_trip, to_seconds(path.round_trip) + 200 / path.rate));  // Two small frames take time too.
      CHECK(took < 14 * path.round_trip + 500ms + from_seconds(15'000 / path.rate));
    }
  }
}

TEST_CASE("a link so fast that one receipt covers each window still gets a rate") {
  World world({.rate = 1e15, .round_trip = 200us});
  probe_from(world, {0}, 500'000);
  CHECK(measured_rate(world, 0) > 1e8);
}

TEST_CASE("heartbeats to other peers do not hide a slow link's rate") {
  World world({.rate = kRadio, .busy = 10ms, .peers = 4});
  bool done = false;
  world.probe(0, 2'000'000, [&](std::uint64_t) { done = true; });
  while (!done) {
    for (const std::size_t end : {2U, 4U, 6U}) world.send(end, Lane::lossy, Bytes(80));
    world.run_for(300ms);
  }
  CHECK(is_near(measured_rate(world, 0), kRadio));
}

TEST_CASE("probes that meet on a link take turns, so each finds all of it") {
  for (const std::vector<std::size_t>& ends : {std::vector<std::size_t>{0, 2, 4}, {1, 3, 5}}) {
    World world({.peers = 3});
    probe_from(world, ends, 2'000'000);
    for (const std::size_t end : ends) CHECK(is_near(measured_rate(world, end), 1e6));
  }
}

TEST_CASE("a share of a link is not taken for its rate") {
  for (const std::vector<std::size_t>& ends : {std::vector<std::size_t>{0, 2, 4}, {1, 3, 5}}) {
    World world({.peers = 3});
    probe_from(world, ends, 2'000'000);
    run_transfers(world, ends, 0s, 2s);
    for (const std::size_t end : ends) CHECK(is_near(measured_rate(world, end), 1e6));
  }
}

TEST_CASE("the figures follow a link that changes") {
  World world({});
  probe_from(world, {0}, 2'000'000);
  world.conditions.rate = 2e5;
  world.conditions.round_trip = 90ms;
  for (int beat = 0; beat < 70; ++beat) {
    world.send(0, Lane::lossy, {});
    world.run_for(1s);
  }
  probe_from(world, {0}, 2'000'000);
  CHECK(is_near(measured_rate(world, 0), 2e5));
  CHECK(is_near(to_seconds(world.at(0).link->round_trip().value_or(0s)), 0.09));
}

TEST_CASE("a probe ends with no budget, and with no peer") {
  World world({});
  CHECK(probe_from(world, {0}, 0) == 0s);
  world.reachable = false;
  world.restart(1);
  CHECK(probe_from(world, {0}, 2'000'000) == kProbeTimeout);
}

}  // namespace
}  // namespace gridfold::net::model
