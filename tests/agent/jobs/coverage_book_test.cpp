#include "agent/owner/coverage_book.hpp"

#include "tests/support/support.hpp"

namespace gridfold {
namespace {

constexpr NodeId kHolder{1};
constexpr NodeId kTaker{2};
constexpr std::uint64_t kSnapshot = 77;

wire::PartialT partial(std::uint32_t sequence, std::uint32_t held, std::vector<wire::TaskSpan> spans) {
  wire::PartialT message;
  message.snapshot = kSnapshot;
  message.sequence = sequence;
  message.coverage = std::make_unique<wire::CoverageT>(wire::CoverageT{.tasks_held = held, .spans = std::move(spans)});
  return message;
}

}  // namespace

TEST_CASE("a node is complete only with each of its tasks, once") {
  CoverageBook book;
  REQUIRE(book.enter(kHolder, partial(0, 5, {{kSnapshot, 1, 0, 3}})));
  CHECK_FALSE(book.is_complete(kHolder));

  SUBCASE("the rest comes from a taker") {
    CHECK(book.enter(kTaker, partial(0, 0, {{kSnapshot, 1, 4, 1}, {kSnapshot, 1, 3, 1}})));
    CHECK(book.is_complete(kHolder));
    CHECK(book.counts(kTaker).borrowed == 2);
  }
  SUBCASE("a task twice") { CHECK_FALSE(book.enter(kTaker, partial(0, 0, {{kSnapshot, 1, 2, 2}}))); }
  SUBCASE("a task that is not there") { CHECK_FALSE(book.enter(kTaker, partial(0, 0, {{kSnapshot, 1, 4, 2}}))); }
  SUBCASE("another snapshot") { CHECK_FALSE(book.enter(kTaker, partial(0, 0, {{kSnapshot + 1, 1, 3, 2}}))); }
  SUBCASE("a lost message") { CHECK_FALSE(book.enter(kHolder, partial(2, 5, {{kSnapshot, 1, 3, 2}}))); }
}

}  // namespace gridfold
