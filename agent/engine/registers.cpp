// Window functions that follow a meter's register, telling glitches, resets and rollovers apart.
// Their arguments are a reading and the modulus, which is NULL where the register never rolls over.
#include <cmath>
#include <optional>

#include "agent/engine/window_function.hpp"

namespace gridfold::engine {
namespace {

// A fall to at least this share of the level is slight, and a rise of which at most the rest remains is a spike.
constexpr double kMostOfIt = 0.9;

// A dip that changes more often than this before the register is back was a reset.
constexpr int kMostChangesInGlitch = 16;

enum class RegisterEvent : std::uint8_t { none, reset, rollover };

// The reading less `base` is the increase since the last one, before any modulus is added.
struct RegisterStep {
  double base = 0;
  RegisterEvent event = RegisterEvent::none;
};

class RegisterWalk {
 public:
  // nullopt for a reading that is NULL or not finite.
  std::optional<RegisterStep> step(const WindowRow& at) {
    if (at.is_first()) level_.reset();
    if (at[0].is_null() || !std::isfinite(at[0].real())) return std::nullopt;
    const double reading = at[0].real();
    const double level = level_.value_or(reading);
    if (at.row < glitch_end_ || is_glitch(at, level)) return {{reading}};
    level_ = reading;
    if (reading >= level) return {{level}};
    if (is_near(reading, level)) return {{reading, RegisterEvent::reset}};
    const bool rolls_over = !at[1].is_null() && level < at[1].real() && level - reading > at[1].real() / 2;
    return rolls_over ? RegisterStep{level, RegisterEvent::rollover} : RegisterStep{0, RegisterEvent::reset};
  }

 private:
  static bool is_near(double reading, double level) { return reading >= level - std::abs(level) * (1 - kMostOfIt); }

  bool is_glitch(const WindowRow& at, double level) {
    const double reading = at[0].real();
    return reading >= level ? is_spike(at, level) : is_near(reading, level) ? is_wobble(at, level) : is_dip(at, level);
  }

  // The next reading goes on from the old level.
  static bool is_spike(const WindowRow& at, double level) {
    const std::uint64_t next = at.next_known(0, at.row + 1);
    if (next == at.partition.end || level <= 0) return false;
    const double then = at.at(0, next).real();
    return then >= level && then - level < (at[0].real() - level) * (1 - kMostOfIt);
  }

  // A slight fall, unless the register goes on from there, as after a correction or a swap of meters.
  bool is_wobble(const WindowRow& at, double level) {
    double last = at[0].real();
    int changes = 0;
    std::uint64_t row = at.row;
    for (; row < at.partition.end; row = at.next_known(0, row + 1)) {
      const double reading = at.at(0, row).real();
      if (reading >= level || !is_near(reading, level)) break;
      if (reading != std::exchange(last, reading) && ++changes > kMostChangesInGlitch) return false;
    }
    if (changes == 0 || row < at.partition.end) glitch_end_ = row;
    return at.row < glitch_end_;
  }

  // A fall from which the register comes back mostly in one jump.
  bool is_dip(const WindowRow& at, double level) {
    const double bottom = at[0].real();
    double last = bottom;
    int changes = 0;
    for (auto row = at.next_known(0, at.row); row < at.partition.end; row = at.next_known(0, row + 1)) {
      const double reading = at.at(0, row).real();
      if (reading >= level) {
        if (reading - last > last - bottom) glitch_end_ = row;
        break;
      }
      if (reading != std::exchange(last, reading) && ++changes > kMostChangesInGlitch) break;
    }
    return at.row < glitch_end_;
  }

  std::optional<double> level_;  // The last reading that counted.
  std::uint64_t glitch_end_ = 0;
};

template <auto kPart>
WindowKernel register_kernel() {
  return [walk = RegisterWalk()](const WindowRow& at, Column& out) mutable {
    const std::optional<RegisterStep> step = walk.step(at);
    step ? append(out, kPart(*step)) : append_null(out);
  };
}

double base_of(const RegisterStep& step) { return step.base; }
std::int64_t is_reset(const RegisterStep& step) { return step.event == RegisterEvent::reset ? 1 : 0; }
std::int64_t is_rollover(const RegisterStep& step) { return step.event == RegisterEvent::rollover ? 1 : 0; }

}  // namespace

std::vector<WindowFunction> register_functions() {
  using enum ValueType;
  return {
      {{"$register_base", {decimal, decimal}, decimal}, register_kernel<base_of>()},
      {{"$register_resets", {decimal, decimal}, integer}, register_kernel<is_reset>()},
      {{"$register_rollovers", {decimal, decimal}, integer}, register_kernel<is_rollover>()},
  };
}

}  // namespace gridfold::engine
