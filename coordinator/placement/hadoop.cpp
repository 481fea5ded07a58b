// `hadoop`: an idle node takes a task from any node of its own site, else from any node at all. Delay is ignored.
#include <algorithm>
#include <random>

#include "coordinator/placement/pull.hpp"

namespace gridfold {
namespace {

std::vector<Move> plan_hadoop(StageView view, const PolicyOptions& /*options*/) {
  std::mt19937_64 random(view.seed);
  return pull(view, [&](std::size_t taker, std::span<std::size_t> donors) {
    const auto same_site = [&](std::size_t donor) { return view.nodes[donor].site == view.nodes[taker].site; };
    const auto near =
        static_cast<std::size_t>(std::partition(donors.begin(), donors.end(), same_site) - donors.begin());
    return donors[static_cast<std::size_t>(random() % (near > 0 ? near : donors.size()))];
  });
}

}  // namespace

const Policy kHadoopPolicy{"hadoop", plan_hadoop, Speculation::on_by_default};

}  // namespace gridfold
