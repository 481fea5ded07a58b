// `backlog`, algorithm 2 of R. Zou's 2013 thesis: an idle node takes from the node that needs longest for its queue.
#include <algorithm>

#include "coordinator/placement/pull.hpp"

namespace gridfold {
namespace {

std::vector<Move> plan_by_backlog(StageView view, const PolicyOptions& /*options*/) {
  return pull(view, [&](std::size_t /*taker*/, std::span<std::size_t> donors) {
    return std::ranges::max(donors, {}, [&](std::size_t donor) { return view.nodes[donor].backlog_seconds(); });
  });
}

}  // namespace

const Policy kBacklogPolicy{"backlog", plan_by_backlog, Speculation::on_by_default};

}  // namespace gridfold
