// Delivery through losses, breaks and restarts, and the life of a connection.
#include <algorithm>

#include "schema/limits.hpp"
#include "schema/wire.hpp"
#include "tests/agent/net/model.hpp"
#include "tests/support/support.hpp"

namespace gridfold::net::model {
namespace {

// Message `number` of a lane: its size and contents follow from the number.
Bytes numbered(std::uint8_t number) {
  Bytes bytes(1 + number * 7919U % 5000);
  for (std::size_t i = 0; i < bytes.size(); ++i) bytes[i] = static_cast<std::uint8_t>(number + i * 31);
  return bytes;
}

std::vector<int> numbers_heard(const World::End& end, Lane lane) {
  std::vector<int> numbers;
  for (const Heard& heard : end.heard) {
    if (!heard.message || raw(heard.message->topic) != raw(lane)) continue;
    numbers.push_back(heard.message->bytes.at(0));
    REQUIRE(heard.message->bytes == numbered(heard.message->bytes[0]));
  }
  return numbers;
}

std::ptrdiff_t losses(const World::End& end) {
  return std::ranges::count_if(end.heard, [](const Heard& heard) { return !heard.message; });
}

constexpr std::array kReliableLanes{Lane::control, Lane::bulk};
constexpr std::array<std::size_t, 2> kBothEnds{0, 1};

void send_on_every_lane(World& world, std::uint8_t number, int& unsettled) {
  for (const std::size_t end : kBothEnds) {
    for (const Lane lane : kReliableLanes) {
      ++unsettled;
      world.send(end, lane, numbered(number), [&unsettled] { --unsettled; });
    }
  }
}

TEST_CASE("a cancelled message stops taking the link, and those around it arrive whole") {
  for (std::uint32_t seed = 1; seed <= 30; ++seed) {
    CAPTURE(seed);
    World world({.rate = 1e5, .loss = 0.03, .breakage = 0.02, .seed = seed});
    const Instant start = world.now();
    int unsettled = 4;
    const auto send = [&](Bytes bytes, std::uint64_t ticket) {
      world.send(0, Lane::bulk, std::move(bytes), [&unsettled] { --unsettled; }, Ticket{ticket});
    };
    send(numbered(1), 1);
    send(Bytes(kMaxMessageBytes), 2);
    send(numbered(3), 3);
    send(numbered(4), 4);
    world.run_for(seed * 20ms);
    world.at(0).link->cancel(Ticket{2});
    world.at(0).link->cancel(Ticket{3});
    REQUIRE(world.run_until([&] { return unsettled == 0; }));
    CHECK(numbers_heard(world.at(1), Lane::bulk) == std::vector{1, 4});
    CHECK(to_seconds(world.now() - start) < kMaxMessageBytes / 1e5);
  }
}

TEST_CASE("both lanes deliver once and in order through lost frames and broken connections") {
  for (std::uint32_t seed = 1; seed <= 30; ++seed) {
    CAPTURE(seed);
    World world({.rate = 1e5, .busy = 5ms, .loss = 0.03, .breakage = 0.02, .seed = seed});
    std::vector<int> all;
    int unsettled = 0;
    for (std::uint8_t number = 0; number < 12; ++number) {
      send_on_every_lane(world, number, unsettled);
      all.push_back(number);
      world.run_for(seed * 3ms);
    }
    REQUIRE(world.run_until([&] { return unsettled == 0; }));
    for (const std::size_t end : kBothEnds) {
      CHECK(losses(world.at(end)) == 0);
      for (const Lane lane : kReliableLanes) CHECK(numbers_heard(world.at(end), lane) == all);
    }
  }
}

TEST_CASE("after any series of given-up sessions, both ends settle and messages flow") {
  for (std::uint32_t seed = 1; seed <= 60; ++seed) {
    CAPTURE(seed);
    World world({.loss = 0.02, .breakage = 0.01, .seed = seed});
    std::mt19937 random(seed);
    int unsettled = 0;
    for (std::uint8_t number = 0; number < 8; ++number) {
      send_on_every_lane(world, number, unsettled);
      world.run_for(random() % 60 * 1ms);
      for (const std::size_t end : kBothEnds) {
        if (random() % 3 == 0) world.at(end).link->give_up();
      }
    }
    send_on_every_lane(world, 8, unsettled);
    world.run_for(2min);
    REQUIRE(unsettled == 0);
    send_on_every_lane(world, 99, unsettled);
    REQUIRE(world.run_until([&] { return unsettled == 0; }));
    for (const std::size_t end : kBothEnds) {
      for (const Lane lane : kReliableLanes) {
        const std::vector<int> numbers = numbers_heard(world.at(end), lane);
        CHECK(numbers.back() == 99);
        const bool has_all = numbers == std::vector{0, 1, 2, 3, 4, 5, 6, 7, 8, 99};
        CHECK((has_all || losses(world.at(end ^ 1)) > 0));
      }
    }
  }
}

struct Pair : World {
  Pair() : World({}) {
    send(0, Lane::control, numbered(0));
    run_for(1s);
  }

  Duration time_to_deliver(Lane lane) {
    const Instant start = now();
    send(0, lane, numbered(2));
    const std::size_t before = numbers_heard(at(1), lane).size();
    REQUIRE(run_until([&] { return numbers_heard(at(1), lane).size() > before; }));
    return now() - start;
  }
};

TEST_CASE_FIXTURE(Pair, "a lone message takes half a round trip, or the handshake and that") {
  CHECK(time_to_deliver(Lane::control) < 12ms);
  run_for(2 * kIdleTimeout);
  CHECK(time_to_deliver(Lane::lossy) < 92ms);
}

TEST_CASE_FIXTURE(Pair, "an idle link sends nothing, closes, and then sets no timer") {
  const std::uint64_t frames = at(0).frames_sent + at(1).frames_sent;
  run_for(kIdleTimeout);
  CHECK(at(0).frames_sent + at(1).frames_sent == frames);
  CHECK_FALSE(is_connected(0));
  CHECK(at(0).due == kNever);
  CHECK(at(1).due == kNever);
  time_to_deliver(Lane::control);
  CHECK(losses(at(0)) + losses(at(1)) == 0);
}

TEST_CASE_FIXTURE(Pair, "a peer that restarted after an idle connection closed gets the next message") {
  run_for(2 * kIdleTimeout);
  restart(1);
  time_to_deliver(Lane::control);
  CHECK(losses(at(0)) == 0);
}

TEST_CASE_FIXTURE(Pair, "heartbeats that are answered need no other frame") {
  const std::uint64_t frames = at(0).frames_sent + at(1).frames_sent;
  for (int beat = 0; beat < 10; ++beat) {
    time_to_deliver(Lane::lossy);
    send(1, Lane::lossy, numbered(0));
    run_for(30s);
  }
  CHECK(at(0).frames_sent + at(1).frames_sent == frames + 20);
}

TEST_CASE_FIXTURE(Pair, "a swallowed connection is redialled") {
  swallow(0);
  SUBCASE("for a message") { CHECK(time_to_deliver(Lane::control) < kSilenceTimeout + 500ms); }
  SUBCASE("for heartbeats") {
    for (int beat = 0; beat < 25; ++beat) {
      send(0, Lane::lossy, numbered(0));
      run_for(200ms);
    }
    CHECK_FALSE(numbers_heard(at(1), Lane::lossy).empty());
  }
  CHECK(losses(at(0)) == 0);
}

TEST_CASE_FIXTURE(Pair, "a restart is reported within a handshake and a round trip") {
  restart(1);
  CHECK(run_until([&] { return losses(at(0)) == 1; }, 110ms));
}

TEST_CASE_FIXTURE(Pair, "a peer that stays away is given up once, and then left alone") {
  reachable = false;
  restart(1);
  bool settled = false;
  send(0, Lane::bulk, numbered(1), [&] { settled = true; });
  run_for(kGiveUpAfter - 1s);
  CHECK_FALSE(settled);
  run_for(3s);
  CHECK(settled);
  CHECK(losses(at(0)) == 1);
  CHECK(at(0).dials < 50);
  CHECK(at(0).due == kNever);

  reachable = true;
  time_to_deliver(Lane::control);
  CHECK(losses(at(0)) == 1);
}

TEST_CASE("an inbox ignores pieces that break the rules") {
  const auto piece = [](std::uint64_t offset, std::uint32_t message_bytes, Bytes data) {
    Frame frame;
    frame.offset = offset;
    frame.message_bytes = message_bytes;
    frame.data = std::move(data);
    return frame;
  };
  Inbox inbox;
  CHECK_FALSE(inbox.accept(piece(0, kMaxMessageBytes + 1, {1})));
  CHECK_FALSE(inbox.accept(piece(0, 1, {1, 2})));
  CHECK_FALSE(inbox.accept(piece(UINT64_MAX, 1, {1})));
  CHECK(inbox.received() == 0);
  CHECK_FALSE(inbox.accept(piece(0, 3, {1})));
  CHECK_FALSE(inbox.accept(piece(1, 0, {2, 3, 4})));
  CHECK((inbox.accept(piece(0, 3, {1, 2, 3})).value_or(Message{}).bytes == Bytes{1, 2, 3}));
  CHECK_FALSE(inbox.accept(piece(0, 3, {1, 2, 3})));
}

TEST_CASE("a frame of another version is not read, and a damaged one does no harm") {
  Frame later;
  later.version = kProtocolVersion + 1;
  CHECK_FALSE(decode(pack(later)));

  AccessLink access;
  Link sender(NodeId{1}, access, 1);
  Link receiver(NodeId{2}, access, 2);
  Instant now{1h};
  sender.connected(now);
  receiver.connected(now);
  std::mt19937 random(1);
  const auto pass = [&](Link& from, Link& to) {
    const LinkEffects effects = from.poll(now += 1ms);
    for (const auto& callback : effects.callbacks) callback();
    for (Bytes bytes : effects.frames) {
      if (random() % 2 == 0)
        bytes[random() % std::min<std::size_t>(bytes.size(), 100)] = static_cast<std::uint8_t>(random());
      if (const auto frame = decode(bytes)) std::ignore = to.receive(now += 1ms, *frame);
    }
  };
  int unsettled = 0;
  for (int round = 0; round < 1000; ++round) {
    ++unsettled;
    sender.send(Lane::bulk, {Topic::jobs, Bytes(random() % 1500)}, [&] { --unsettled; });
    pass(sender, receiver);
    pass(receiver, sender);
  }
  sender.give_up();
  pass(sender, receiver);
  CHECK(unsettled == 0);
}

}  // namespace
}  // namespace gridfold::net::model
