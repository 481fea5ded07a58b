#include "tools/sim/rate.hpp"

#include <algorithm>
#include <cmath>

namespace gridfold::sim {

double Rate::at(double time) const {
  const double share = trace ? (*trace)[(trace_start + static_cast<std::size_t>(time)) % trace->size()] : 1;
  return nominal * share / (time < slow_at ? 1 : slow_by);
}

double Rate::next_change(double time) const {
  return std::min(time < slow_at ? slow_at : kForever, trace ? std::floor(time) + 1 : kForever);
}

double Rate::bytes_between(double start, double end) const {
  double bytes = 0;
  while (start < end) {
    const double until = std::min(end, next_change(start));
    bytes += at(start) * (until - start);
    start = until;
  }
  return bytes;
}

double Rate::end_of(double bytes, double start) const {
  while (start <= lab::kMaxSeconds) {
    const double rate = at(start);
    const double until = next_change(start);
    if (rate > 0 && bytes <= rate * (until - start)) return start + bytes / rate;
    bytes -= rate * (until - start);
    start = until;
  }
  return kForever;
}

}  // namespace gridfold::sim
