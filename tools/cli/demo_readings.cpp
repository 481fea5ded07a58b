#include "tools/cli/demo_readings.hpp"

#include <fmt/compile.h>

#include <cmath>
#include <random>

#include "agent/columns/calendar.hpp"

namespace gridfold::cli {
namespace {

constexpr std::int64_t kFirstDay = 19'730;  // Monday, 8 January 2024.
constexpr std::uint32_t kMinutesPerDay = 1440;
constexpr std::int64_t kDemoMinute = 60 * kNanosPerSecond;

// An average household's kW: a base load, a morning peak and a larger one in the evening.
double daily_shape(double hour) {
  const auto peak = [hour](double at, double width) { return std::exp(-std::pow((hour - at) / width, 2)); };
  return 0.25 + 0.6 * peak(7.5, 1.3) + 1.4 * peak(18.5, 2.2);
}

class Readings {
 public:
  explicit Readings(const Feeder& feeder) : feeder_(feeder), random_(feeder.number) {
    for (std::uint32_t meter = 0; meter < feeder.meters; ++meter) {
      households_.push_back({.label = fmt::format("m{}{:03},f{}", feeder.number, meter, feeder.number),
                             .size = 0.5 + chance(),
                             .distance = (meter + 1.0) / feeder.meters});
    }
  }

  Result<std::size_t> operator()(std::span<char> buffer) {
    for (; pending_.size() < buffer.size() && minute_ < feeder_.days * kMinutesPerDay; ++minute_) {
      append_moment(kFirstDay * kNanosPerDay + std::int64_t{minute_} * kDemoMinute);
    }
    const std::size_t given = pending_.copy(buffer.data(), buffer.size());
    pending_.erase(0, given);
    return given;
  }

  std::string only_at(std::int64_t time) && {
    random_.seed(static_cast<std::uint32_t>(time / kNanosPerSecond * feeder_.number));
    append_moment(time);
    return std::move(pending_);
  }

 private:
  struct Household {
    std::string label;
    double size = 1;
    double distance = 0;  // Along the feeder, from 0 to 1.
    int kettle_minutes = 0;
  };

  double chance() { return static_cast<double>(random_()) / std::minstd_rand::max(); }

  void append_moment(std::int64_t time) {
    std::string stamp;
    append_timestamp(stamp, time, Zone());
    const std::int64_t minute_of_day = time % kNanosPerDay / kDemoMinute;
    const double usual_kw = daily_shape(static_cast<double>(minute_of_day) / 60);
    for (Household& home : households_) {
      if (home.kettle_minutes > 0) --home.kettle_minutes;
      if (chance() < 0.004 * usual_kw) home.kettle_minutes = 3;
      const double kw = usual_kw * home.size * (0.7 + 0.6 * chance()) + (home.kettle_minutes > 0 ? 2.2 : 0);
      const double volts = 239 + chance() - feeder_.sag_volts_per_kw * home.distance * (usual_kw + 0.2 * kw);
      const auto watts = static_cast<int>(kw * 1000);
      const auto decivolts = static_cast<int>(volts * 10);
      const int percent = home.kettle_minutes > 0 ? 99 : 88 + static_cast<int>(10 * chance());
      pending_ += fmt::format(FMT_COMPILE("{},{},{}.{:03},{}.{},0.{}\n"), stamp, home.label, watts / 1000, watts % 1000,
                              decivolts / 10, decivolts % 10, percent);
    }
  }

  Feeder feeder_;
  std::minstd_rand random_;
  std::vector<Household> households_;
  std::uint32_t minute_ = 0;
  std::string pending_ = "ts,meter,feeder,kw,volts,pf\n";
};

}  // namespace

ByteSource demo_readings(const Feeder& feeder) { return Readings(feeder); }

std::string demo_readings_at(const Feeder& feeder, std::int64_t time) { return Readings(feeder).only_at(time); }

}  // namespace gridfold::cli
