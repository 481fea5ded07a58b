#include "agent/owner/coverage_book.hpp"

#include "tests/support/support.hpp"

namespace gridfold {
namespace {

constexpr NodeId kHolder{1};
constexpr NodeId kTaker{2};
constexpr std::uint64_t kSnapshot = 77;

// Entered as from the runner itself.
bool enter(CoverageBook& book, NodeId runner, std::uint32_t sequence, std::vector<wire::TaskSpan> spans,
           PartSet parts = kAllParts) {
  const std::uint32_t held = runner == kHolder ? 5 : 0;
  const wire::CoverageT coverage{
      .runner = raw(runner), .snapshot = kSnapshot, .tasks_held = held, .spans = std::move(spans), .parts = parts};
  return book.enter(runner, {.sequence = sequence, .coverages = {coverage}});
}

}  // namespace

TEST_CASE("a node is complete only with each of its tasks, once") {
  CoverageBook book;
  REQUIRE(enter(book, kHolder, 0, {{kSnapshot, 1, 0, 3}}));
  CHECK_FALSE(book.is_complete(kHolder));

  SUBCASE("the rest comes from a taker") {
    CHECK(enter(book, kTaker, 0, {{kSnapshot, 1, 4, 1}, {kSnapshot, 1, 3, 1}}));
    CHECK(book.is_complete(kHolder));
    CHECK(book.counts(kTaker).borrowed == 2);
  }
  SUBCASE("the rest comes in two parts of the keys") {
    CHECK(enter(book, kTaker, 0, {{kSnapshot, 1, 3, 2}}, 0x0F));
    CHECK_FALSE(book.is_complete(kHolder));
    CHECK(enter(book, kTaker, 1, {{kSnapshot, 1, 3, 2}}, 0xF0));
    CHECK(book.is_complete(kHolder));
    CHECK(book.counts(kTaker).run == 2);
  }
  SUBCASE("a task twice") { CHECK_FALSE(enter(book, kTaker, 0, {{kSnapshot, 1, 2, 2}})); }
  SUBCASE("a task that is not there") { CHECK_FALSE(enter(book, kTaker, 0, {{kSnapshot, 1, 4, 2}})); }
  SUBCASE("another snapshot") { CHECK_FALSE(enter(book, kTaker, 0, {{kSnapshot + 1, 1, 3, 2}})); }
  SUBCASE("a lost message") { CHECK_FALSE(enter(book, kHolder, 2, {{kSnapshot, 1, 3, 2}})); }
}

}  // namespace gridfold
