#include <cmath>
#include <complex>
#include <cstring>
#include <map>
#include <numbers>

#include "tests/agent/kinds/paper_fleet.hpp"

namespace gridfold::test {
namespace {

constexpr std::int64_t kNoon = 1'700'000'000'000'000'000;  // A window starts here.
constexpr double kTurn = 2 * std::numbers::pi;

const std::map<int, double> kWaveRms{{1, 230}, {2, 1.5}, {3, 11.5}, {5, 7}, {7, 2.3}};

// One second from `late` nanoseconds after noon, on 4 V of direct current.
std::vector<Reading> wave(double hertz, double rate, double late) {
  std::vector<Reading> readings;
  for (int sample = 0; sample < rate; ++sample) {
    const double seconds = sample / rate;
    double value = 4;
    for (const auto& [order, rms] : kWaveRms)
      value += std::sqrt(2) * rms * std::sin(kTurn * hertz * order * seconds + order);
    readings.push_back({"m", kNoon + std::llround(seconds * 1e9 + late), value});
  }
  return readings;
}

Sheet analyse(PaperFleet fleet, double hertz) {
  return must(fleet.run(kHarmonicsKind, {{"frequency", {fmt::format("{}", hertz)}}}));
}

}  // namespace

TEST_CASE("a synthetic wave's harmonics are within 0.1%, at any sampling rate and wherever windows are cut") {
  const std::vector<std::pair<double, double>> cases{{50, 6400}, {60, 5760}, {60, 1000}, {50, 4096},
                                                     {60, 1003}, {50, 2205}, {50, 1010}};
  for (const auto& [hertz, rate] : cases) {
    for (const std::size_t longest : {100'000U, 1500U, 7U}) {
      INFO(fmt::format("{} Hz at {} samples a second, in splits of up to {}", hertz, rate, longest));
      const Sheet sheet = analyse({wave(hertz, rate, 31'000), 3, longest}, hertz);
      REQUIRE(sheet.size() == 5);
      const double distortion = 1.5 * 1.5 + 11.5 * 11.5 + 7 * 7 + 2.3 * 2.3;
      for (std::size_t row = 0; row < sheet.size(); ++row) {
        CHECK(sheet["ts"].integers[row] == kNoon + static_cast<std::int64_t>(row) * 200'000'000);
        for (const auto& [order, rms] : kWaveRms)
          CHECK(std::abs(sheet[fmt::format("h{}", order)].reals[row] / rms - 1) < 1e-3);
        CHECK(sheet["h4"].reals[row] < 1e-3);
        CHECK(std::abs(sheet["rms"].reals[row] / std::sqrt(4 * 4 + 230 * 230 + distortion) - 1) < 1e-3);
        CHECK(std::abs(sheet["thd_percent"].reals[row] / (std::sqrt(distortion) / 2.3) - 1) < 1e-3);
        CHECK(sheet["h50"].is_null(row) == (rate <= 100 * hertz));
      }
    }
  }
}

TEST_CASE("a window with a lost sample, or at the edge of a record, gives no row") {
  std::vector<Reading> readings = wave(50, 1000, 0);
  readings.erase(readings.begin() + 800);
  readings[300].v = std::nan("");
  readings.erase(readings.begin(), readings.begin() + 10);
  for (const std::size_t longest : {100'000U, 50U}) {
    CHECK(analyse({readings, 2, longest}, 50)["ts"].integers == std::vector{kNoon + 400'000'000, kNoon + 600'000'000});
  }
}

TEST_CASE("a hole that another split fills is no loss, and what cannot be analysed says so") {
  std::vector<Reading> readings = wave(50, 1000, 0);
  const PaperFleet late({readings[300]}, 1, 1);
  readings.erase(readings.begin() + 300);
  PaperFleet fleet(readings, 1, 100'000);
  fleet.nodes.push_back(late.nodes[0]);
  CHECK(analyse(fleet, 50)["h3"].reals.at(1) == doctest::Approx(11.5));
  CHECK(analyse(fleet, 60)["thd_percent"].is_null(0));

  const GivenOptions::Values fifty{{"frequency", {"50"}}};
  PaperFleet twice(wave(50, 1000, 0), 1, 100'000);
  twice.nodes.push_back(PaperFleet(wave(50, 1000, 500'000), 1, 100'000).nodes[0]);
  CHECK_CONTAINS(must_fail(twice.run(kHarmonicsKind, fifty)).message, "alternate");
  CHECK_CONTAINS(must_fail(PaperFleet(wave(50, 30, 0), 1, 100'000).run(kHarmonicsKind, fifty)).message,
                 "no window of 200 ms");
}

TEST_CASE("harmonics send summaries, unless the windows are in crumbs") {
  PaperFleet whole(wave(50, 6400, 0), 1, 5000);
  must(whole.run(kHarmonicsKind, {{"frequency", {"50"}}}));
  CHECK(!whole.sent_readings);
  PaperFleet crumbs(wave(50, 1000, 0), 1, 20);
  must(crumbs.run(kHarmonicsKind, {{"frequency", {"50"}}}));
  CHECK(crumbs.sent_readings);
  CHECK_CONTAINS(must_fail(whole.run(kHarmonicsKind)).message, "--frequency");
  CHECK_CONTAINS(must_fail(whole.run(kHarmonicsKind, {{"frequency", {"50"}}, {"column", {"volts"}}})).message,
                 "named volts");
}

TEST_CASE("a generator's recorded current has the harmonics of the textbook transform") {
  const auto record = shared_data("comtrade/generator_test2.dat");
  if (!record) return;
  const std::string bytes = read_file(*record);
  constexpr std::size_t kSampleBytes = 62;
  constexpr std::size_t kCurrentAt = 8 + 2 * 4;
  constexpr std::size_t kWindow = 1152;
  std::vector<Reading> readings;
  for (std::size_t sample = 0; sample < bytes.size() / kSampleBytes; ++sample) {
    std::int16_t current = 0;
    std::memcpy(&current, &bytes[sample * kSampleBytes + kCurrentAt], sizeof current);
    readings.push_back({"g", kNoon + std::llround(static_cast<double>(sample) * 1e9 / 5760), current * 1.8779338598});
  }
  const Sheet sheet = analyse({readings, 3, 4000}, 60);
  REQUIRE(sheet.size() == readings.size() / kWindow);
  for (std::size_t row = 0; row < sheet.size(); ++row) {
    for (int order = 1; order <= 47; ++order) {
      std::complex<double> bin;
      for (std::size_t n = 0; n < kWindow; ++n) {
        bin += readings[row * kWindow + n].v * std::polar(1.0, -kTurn * order * 12 * static_cast<double>(n) / kWindow);
      }
      CHECK(std::abs(sheet[fmt::format("h{}", order)].reals[row] - std::abs(bin) * std::sqrt(2) / kWindow) <
            1e-5 * sheet["rms"].reals[row]);
    }
  }
}

}  // namespace gridfold::test
