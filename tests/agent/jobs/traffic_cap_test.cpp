// --max-network, against the bytes that the model's links really carried.
#include "tests/agent/jobs/model_fleet.hpp"
#include "tests/support/support.hpp"

namespace gridfold::test {
namespace {

StageOrder capped(std::uint64_t megabytes, std::string policy = "") {
  return {.brief = {.max_network = megabytes * kMegabyte}, .policy = std::move(policy)};
}

}  // namespace

TEST_CASE("under every policy moves stop short of the cap, through an election, and leave room for the partials") {
  for (const std::string& policy : policy_names()) {
    CAPTURE(policy);
    ModelFleet fleet({kIdle, kSlowAndHeavy, kIdle, kIdle});
    fleet.partial_bytes = 2e6;
    fleet.after(2100ms, [&] { fleet.cluster.hand_over(NodeId{3}); });
    const ModelOutcome outcome = fleet.run(1, capped(25, policy));
    REQUIRE(std::holds_alternative<JobReport>(outcome.ending));
    CHECK(outcome.merged == fleet.all_tasks());
    CHECK(fleet.bulk_bytes_sent <= 25e6);
    CHECK((std::get<JobReport>(outcome.ending).moved_bytes >= 10 * kMegabyte) == (policy != "local"));
  }
}

TEST_CASE("a cap that only the partials fit under moves nothing") {
  ModelFleet fleet({kIdle, kSlowAndHeavy, kSlowAndHeavy});
  fleet.partial_bytes = 2e6;
  CHECK(fleet.run(1, capped(5)).merged == fleet.all_tasks());
  CHECK(fleet.bulk_bytes_sent == 4e6);
}

TEST_CASE("partials that do not fit end the stage before they are sent") {
  ModelFleet fleet({kIdle, {.tasks = 3}, {.tasks = 9}, {.tasks = 9}});
  fleet.partial_bytes = 4e6;
  SUBCASE("at the end") {}
  SUBCASE("when memory is short") { fleet.crowding_odds = 1; }
  const ModelOutcome outcome = fleet.run(1, capped(10));
  REQUIRE(std::holds_alternative<Error>(outcome.ending));
  CHECK(std::get<Error>(outcome.ending).code == Errc::limit);
  CHECK_CONTAINS(std::get<Error>(outcome.ending).message, "more than --max-network allows");
  CHECK(fleet.bulk_bytes_sent <= 10e6);
  fleet.cluster.run(1s);
  CHECK(fleet.open_stages() == 0);
}

TEST_CASE("a cap of nothing is refused before any node starts") {
  ModelFleet fleet({kIdle, {.tasks = 3}});
  CHECK(std::holds_alternative<Error>(fleet.run(1, capped(0)).ending));
  CHECK(fleet.bulk_bytes_sent == 0);
}

}  // namespace gridfold::test
