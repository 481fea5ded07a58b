#include "agent/node/traffic_meter.hpp"

#include "tests/support/support.hpp"

namespace gridfold {
namespace {

using namespace std::chrono;

constexpr WallTime kMidMay = sys_days(2024y / May / 15);

struct MeteredFolder {
  test::Scratch scratch;
  Config config{.monthly_mb = 500};

  [[nodiscard]] std::uint64_t spent_at_start(WallTime now) const {
    return TrafficMeter(scratch.path(), config, now).allowance().spent_bytes;
  }
};

TEST_CASE_FIXTURE(MeteredFolder, "optional traffic stops first, then jobs, and heartbeats still fit under the cap") {
  TrafficMeter meter(scratch.path(), config, kMidMay);
  const std::uint64_t heartbeats = kIdleBytesPerSecond * 17 * 86'400;
  CHECK(meter.allowance().optional_bytes == 400 * kMegabyte - heartbeats);
  meter.update(400 * kMegabyte, kMidMay);
  CHECK(meter.allowance().optional_bytes == 0);
  CHECK_FALSE(meter.allowance().exhausted);
  meter.update(500 * kMegabyte - heartbeats, kMidMay);
  CHECK(meter.allowance().exhausted);
  meter.update(500 * kMegabyte - heartbeats, kMidMay + 1min);
  CHECK(meter.allowance().exhausted);
  meter.update(500 * kMegabyte, sys_days(2024y / June / 1));
  CHECK_FALSE(meter.allowance().exhausted);
}

TEST_CASE_FIXTURE(MeteredFolder, "the count survives a stop exactly, and a power cut with few writes and no loss") {
  const std::filesystem::path file = scratch.path() / kTrafficFile;
  std::string on_card;
  int writes = 0;
  {
    TrafficMeter meter(scratch.path(), config, kMidMay);
    for (std::uint64_t billed = 10'000; billed <= 5 * kMegabyte; billed += 10'000) {
      meter.update(billed, kMidMay);
      const std::string before = std::exchange(on_card, test::read_file(file));
      writes += before != on_card ? 1 : 0;
    }
  }
  CHECK(writes == 5);
  CHECK(spent_at_start(kMidMay) == 5 * kMegabyte);
  scratch.write(kTrafficFile, on_card);
  CHECK(spent_at_start(kMidMay) >= 5 * kMegabyte);
  CHECK(spent_at_start(kMidMay) <= 6 * kMegabyte);
  scratch.write(kTrafficFile, "2024 five");
  CHECK(spent_at_start(kMidMay) == 0);
}

TEST_CASE_FIXTURE(MeteredFolder, "a month starts on its day, and not because the clock is wrong") {
  config.month_starts_on = 20;
  TrafficMeter(scratch.path(), config, kMidMay).update(1000, kMidMay);
  CHECK(spent_at_start(WallTime{}) == 1000);
  CHECK(spent_at_start(sys_days(2024y / May / 20) - 1s) == 1000);
  CHECK(spent_at_start(sys_days(2024y / May / 20)) == 0);

  TrafficMeter meter(scratch.path(), config, sys_days(2099y / May / 1));
  meter.update(2000, kMidMay);
  CHECK(meter.allowance().spent_bytes == 2000);
  meter.update(2000, sys_days(2024y / May / 20));
  CHECK(meter.allowance().spent_bytes == 0);
}

}  // namespace
}  // namespace gridfold
