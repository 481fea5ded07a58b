// `nearest`, the online "fast greedy" of R. Zou's 2013 thesis: an idle node takes the task that would reach it first.
#include <algorithm>

#include "coordinator/placement/pull.hpp"

namespace gridfold {
namespace {

std::vector<Move> plan_nearest(StageView view, const PolicyOptions& /*options*/) {
  return pull(view, [&](std::size_t taker, std::span<std::size_t> donors) {
    return std::ranges::min(donors, {}, [&](std::size_t donor) { return view.transfer_seconds(donor, taker); });
  });
}

}  // namespace

const Policy kNearestPolicy{"nearest", plan_nearest, Speculation::on_by_default};

}  // namespace gridfold
