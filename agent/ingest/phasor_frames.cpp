#include "agent/ingest/phasor_frames.hpp"

#include <bit>
#include <cmath>
#include <limits>
#include <numbers>
#include <set>

#include "agent/ingest/names.hpp"
#include "agent/ingest/numbers.hpp"

namespace gridfold {
namespace {

// The bits of FORMAT.
constexpr unsigned kPolar = 1;
constexpr unsigned kFloatPhasors = 2;
constexpr unsigned kFloatAnalogs = 4;
constexpr unsigned kFloatFrequency = 8;

// The bits of STAT.
constexpr unsigned kDataError = 0xC000;
constexpr unsigned kOutOfSync = 0x2000;

constexpr std::size_t kChannelNameBytes = 16;
constexpr std::size_t kBitsPerWord = 16;
constexpr double kScaleUnits = 100'000;
constexpr double kAbsent = std::numeric_limits<double>::quiet_NaN();

// Names a column after its channel, or after its kind and place where that name is blank or taken.
class ColumnNamer {
 public:
  std::string name(std::string_view channel, std::string_view kind, std::size_t index) {
    const std::string normal = normal_name(channel);
    return !normal.empty() && taken_.insert(normal).second ? normal : fmt::format("{}_{}", kind, index + 1);
  }

 private:
  std::set<std::string> taken_{"ts",    "node",   "pmu",          "station", "stat",
                               "valid", "synced", "time_quality", "hz",      "rocof"};
};

PhasorConfig::Pmu take_pmu_config(NetworkBytes& bytes) {
  PhasorConfig::Pmu pmu;
  for (const char letter : bytes.text(kChannelNameBytes)) pmu.station += letter < ' ' || letter > '~' ? ' ' : letter;
  pmu.station.erase(pmu.station.find_last_not_of(' ') + 1);
  pmu.id = std::to_string(bytes.u16());
  pmu.format = bytes.u16();
  const std::size_t phasors = bytes.u16();
  const std::size_t analogs = bytes.u16();
  const std::size_t digitals = bytes.u16();
  ColumnNamer namer;
  for (std::size_t i = 0; i < phasors && !bytes.overran(); ++i) {
    const std::string name = namer.name(bytes.text(kChannelNameBytes), "phasor", i);
    pmu.phasors.push_back({name + "_mag", name + "_deg", 0});
  }
  for (std::size_t i = 0; i < analogs && !bytes.overran(); ++i)
    pmu.analogs.push_back(namer.name(bytes.text(kChannelNameBytes), "analog", i));
  for (std::size_t i = 0; i < digitals && !bytes.overran(); ++i) {
    bytes.text(kBitsPerWord * kChannelNameBytes);
    pmu.digitals.push_back(fmt::format("digital_{}", i + 1));
  }
  for (PhasorConfig::Phasor& phasor : pmu.phasors) phasor.scale = bytes.u32() & 0xFFFFFF;
  bytes.text(4 * (analogs + digitals));  // Their units, whose meaning the standard leaves to the user.
  pmu.nominal_hz = (bytes.u16() & 1) != 0 ? 50 : 60;
  bytes.u16();  // The count of changes.
  return pmu;
}

std::size_t data_bytes_of(const PhasorConfig::Pmu& pmu) {
  const auto width = [&pmu](unsigned floats) -> std::size_t { return (pmu.format & floats) != 0 ? 4 : 2; };
  return 2 + 2 * width(kFloatPhasors) * pmu.phasors.size() + 2 * width(kFloatFrequency) +
         width(kFloatAnalogs) * pmu.analogs.size() + 2 * pmu.digitals.size();
}

double take_number(NetworkBytes& bytes, bool is_float) {
  if (is_float) return as_decimal(std::bit_cast<float>(bytes.u32()));
  const auto number = static_cast<std::int16_t>(bytes.u16());
  return number == std::numeric_limits<std::int16_t>::min() ? kAbsent : number;
}

// What is computed keeps the precision of a float, which is the most that a PMU sends.
void take_phasor(const PhasorConfig::Phasor& phasor, unsigned format, NetworkBytes& bytes, Datapoint& point) {
  const bool is_float = (format & kFloatPhasors) != 0;
  const bool is_polar = (format & kPolar) != 0;
  const double first = is_polar && !is_float ? bytes.u16() : take_number(bytes, is_float);
  const double second = take_number(bytes, is_float);
  double magnitude = is_polar ? first : std::hypot(first, second);
  if (!is_float) magnitude = std::isnan(second) ? kAbsent : magnitude * phasor.scale / kScaleUnits;
  const double radians = is_polar ? second / (is_float ? 1 : 10'000) : std::atan2(second, first);
  point.add_number(phasor.magnitude, as_decimal(static_cast<float>(magnitude)));
  point.add_number(phasor.angle, as_decimal(static_cast<float>(radians * 180 / std::numbers::pi)));
}

}  // namespace

Result<PhasorConfig> parse_phasor_config(std::string_view body) {
  NetworkBytes bytes(body);
  PhasorConfig config{.time_base = bytes.u32() & 0xFFFFFF};
  for (std::size_t left = bytes.u16(); left > 0 && !bytes.overran(); --left)
    config.data_bytes += data_bytes_of(config.pmus.emplace_back(take_pmu_config(bytes)));
  bytes.u16();  // The rate.
  if (bytes.overran() || !bytes.at_end())
    return fail(Errc::bad_input, "a configuration frame's size does not fit its channels");
  if (config.time_base == 0) return fail(Errc::bad_input, "a configuration frame has a TIME_BASE of 0");
  return config;
}

std::uint16_t take_pmu_data(const PhasorConfig::Pmu& pmu, NetworkBytes& body, Datapoint& point) {
  point.add_tag("pmu", pmu.id);
  point.add_tag("station", pmu.station);
  const std::uint16_t stat = body.u16();
  point.add_number("stat", stat);
  point.add_boolean("valid", (stat & kDataError) == 0);
  point.add_boolean("synced", (stat & kOutOfSync) == 0);
  for (const PhasorConfig::Phasor& phasor : pmu.phasors) take_phasor(phasor, pmu.format, body, point);
  const bool float_hz = (pmu.format & kFloatFrequency) != 0;
  const double frequency = take_number(body, float_hz);  // As an integer, in mHz from the nominal.
  point.add_number("hz", float_hz ? frequency : (pmu.nominal_hz * 1000 + frequency) / 1000);
  point.add_number("rocof", take_number(body, float_hz) / (float_hz ? 1 : 100));
  for (const std::string& analog : pmu.analogs)
    point.add_number(analog, take_number(body, (pmu.format & kFloatAnalogs) != 0));
  for (const std::string& digital : pmu.digitals) point.add_number(digital, body.u16());
  return stat;
}

}  // namespace gridfold
