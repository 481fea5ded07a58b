// `local`: plain fan-out. Every task runs where its input is.
#include "coordinator/placement/policy.hpp"

namespace gridfold {

const Policy kLocalPolicy{"local", [](StageView) { return std::vector<Move>(); }};  // NOLINT(performance-*)

}  // namespace gridfold
