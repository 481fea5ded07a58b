#include "coordinator/placement/pull.hpp"

namespace gridfold {

std::vector<Move> pull(StageView& view, const ChooseDonor& choose) {
  std::vector<std::size_t> donors;
  for (std::size_t node = 0; node < view.nodes.size(); ++node) {
    if (view.nodes[node].queued.tasks > 0) donors.push_back(node);
  }
  std::vector<Move> moves;
  for (std::size_t taker = 0; taker < view.nodes.size(); ++taker) {
    const NodeLoad& node = view.nodes[taker];
    while (!donors.empty() && node.may_take && node.is_idle()) {
      const std::size_t donor = choose(taker, donors);
      view.book(donor, taker);
      moves.push_back({.from = donor, .to = taker});
      if (view.nodes[donor].queued.tasks == 0) std::erase(donors, donor);
    }
  }
  return moves;
}

}  // namespace gridfold
