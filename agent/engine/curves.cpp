// Window functions that draw a curve through a series' readings: to fill its gaps, and to take the area under it.
#include <algorithm>
#include <optional>

#include "agent/columns/calendar.hpp"
#include "agent/engine/window_function.hpp"

namespace gridfold::engine {
namespace {

// Keeps up with the nearest rows before and after the current one whose first argument is not NULL.
class Neighbours {
 public:
  void move_to(const WindowRow& at) {
    if (at.is_first()) {
      before.reset();
    } else if (!at.at(0, at.row - 1).is_null()) {
      before = at.row - 1;
    }
    if (next_ <= at.row) next_ = at.next_known(0, at.row + 1);
    after = next_ < at.partition.end ? std::optional(next_) : std::nullopt;
  }

  std::optional<std::uint64_t> before;
  std::optional<std::uint64_t> after;

 private:
  std::uint64_t next_ = 0;
};

// As a double, since two stamps can be further apart than 64 bits hold.
double nanos_between(std::int64_t from, std::int64_t to) {
  return static_cast<double>(static_cast<std::uint64_t>(to) - static_cast<std::uint64_t>(from));
}

// The first two arguments: a value and its time.
struct CurvePoint {
  double value = 0;
  std::int64_t time = 0;

  CurvePoint(const WindowRow& at, std::uint64_t row) : value(at.at(0, row).real()), time(at.at(1, row).integer()) {}

  [[nodiscard]] double towards(const CurvePoint& later, std::int64_t moment) const {
    return value + (later.value - value) * (nanos_between(time, moment) / nanos_between(time, later.time));
  }
};

struct LastKnown {
  Neighbours known;

  void operator()(const WindowRow& at, Column& out) {
    known.move_to(at);
    at.at(0, at[0].is_null() ? known.before.value_or(at.row) : at.row).append_to(out);
  }
};

struct Interpolated {
  Neighbours known;

  void operator()(const WindowRow& at, Column& out) {
    known.move_to(at);
    if (!at[0].is_null() || !known.before || !known.after || at.at(1, *known.after).is_null())
      return at[0].append_to(out);
    append(out, CurvePoint(at, *known.before).towards({at, *known.after}, at[1].integer()));
  }
};

// A reading's share of the area under the curve, in its unit times seconds: from it to the next reading. Where it has
// a bucket, the share ends with the bucket, and the first reading also takes what lies between the start and itself.
struct AreaShare {
  enum Argument : std::uint8_t { kIsLinear = 2, kLongestGap, kBucketStart, kBucketEnd };
  Neighbours known;

  static double area(const WindowRow& at, const CurvePoint& a, const CurvePoint& b, std::int64_t from,
                     std::int64_t to) {
    const bool too_long =
        !at[kLongestGap].is_null() && nanos_between(a.time, b.time) > static_cast<double>(at[kLongestGap].integer());
    if (too_long || from >= to) return 0;
    const double height = at[kIsLinear].integer() != 0 ? (a.towards(b, from) + a.towards(b, to)) / 2 : a.value;
    return height * (nanos_between(from, to) / kNanosPerSecond);
  }

  void operator()(const WindowRow& at, Column& out) {
    known.move_to(at);
    if (at[0].is_null()) return append_null(out);
    const CurvePoint here(at, at.row);
    const bool in_bucket = at.columns.size() > kBucketEnd;
    double total = 0;
    if (known.after) {
      const CurvePoint next(at, *known.after);
      total = area(at, here, next, here.time, in_bucket ? std::min(next.time, at[kBucketEnd].integer()) : next.time);
    }
    if (known.before && in_bucket) {
      const CurvePoint last(at, *known.before);
      const std::int64_t start = at[kBucketStart].integer();
      if (last.time < start) total += area(at, last, here, start, here.time);
    }
    append(out, total);
  }
};

// Whether the next reading, if there is one, has the same second argument.
struct NextIsAlike {
  Neighbours known;

  void operator()(const WindowRow& at, Column& out) {
    known.move_to(at);
    append(out, std::int64_t{at[1].compare(at.at(1, known.after.value_or(at.row))) == 0 ? 1 : 0});
  }
};

}  // namespace

std::vector<WindowFunction> curve_functions() {
  using enum ValueType;
  return {
      {{"locf", {any}}, LastKnown()},
      {{"$next_is_alike", {real, any}, boolean}, NextIsAlike()},
      {{"$interpolate", {real, timestamp}, real}, Interpolated()},
      {{"$area", {real, timestamp, boolean, integer}, real}, AreaShare()},
      {{"$area", {real, timestamp, boolean, integer, timestamp, timestamp}, real}, AreaShare()},
  };
}

}  // namespace gridfold::engine
