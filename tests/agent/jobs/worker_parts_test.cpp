// A worker's books: which takers it trusts, and how fast it takes itself to be.
#include "agent/worker/speed_meter.hpp"
#include "agent/worker/task_ledger.hpp"
#include "tests/support/support.hpp"

namespace gridfold {

TEST_CASE("a taker is shunned once it has failed three loans in a row, or is lost with one") {
  constexpr NodeId kTaker{2};
  constexpr NodeId kLost{3};
  TaskLedger ledger(NodeId{1}, 1, std::vector<TaskSize>(20, {1, 1}));
  const auto lend = [&](NodeId taker) {
    const std::optional<wire::Attempt> attempt = ledger.lend(taker, {});
    REQUIRE(attempt);
    return attempt.value_or(wire::Attempt{});
  };
  ledger.retry(kTaker, lend(kTaker));
  ledger.retry(kTaker, lend(kTaker));
  CHECK(ledger.judge(kTaker, lend(kTaker)).accepted);
  for (int failure = 0; failure < 3; ++failure) ledger.retry(kTaker, lend(kTaker));
  CHECK_FALSE(ledger.lend(kTaker, {}));

  ledger.recall(kLost);
  lend(kLost);
  ledger.recall(kLost);
  CHECK((ledger.failed_takers() == std::set{kTaker, kLost}));
  CHECK(ledger.queued_tasks() == 19);
}

TEST_CASE("one short task that is held up hardly changes a node's speed, and a long stall does at once") {
  using namespace std::chrono_literals;
  SpeedMeter meter;
  for (int task = 0; task < 10'000; ++task) meter.observe(100, 100us);
  CHECK(meter.bytes_per_second(100, 10ms) > 0.9e6);
  CHECK(meter.bytes_per_second(100, 1s) == doctest::Approx(100));
}

}  // namespace gridfold
