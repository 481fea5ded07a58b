// The thesis's simulation on fewer seeds than `thesis_table` takes.
#include "tests/support/support.hpp"
#include "tools/sim/thesis_reference.hpp"

namespace gridfold::sim {

TEST_CASE("the policies give the reference figures of the thesis's simulation") {
  for (const ThesisReference& reference : kThesisReferences) {
    const ThesisCase& setting = reference.setting;
    const ThesisFigures ours = test::must(run_thesis(setting, setting.policy == "local" ? 100 : 5));
    INFO(setting.policy, " at Trans x ", setting.transfer_scale, ": ", ours.over_bound, ", ", ours.locality);
    CHECK(reference.agrees_with(ours));
  }
}

}  // namespace gridfold::sim
