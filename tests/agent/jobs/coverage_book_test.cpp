#include "agent/owner/coverage_book.hpp"

#include "agent/owner/attendance.hpp"
#include "tests/support/support.hpp"

namespace gridfold {
namespace {

constexpr NodeId kHolder{1};
constexpr NodeId kTaker{2};
constexpr std::uint64_t kSnapshot = 77;
using Nodes = std::vector<NodeId>;

// A partial of one byte from the runner itself. The holder has five tasks and the taker one.
CoverageBook::News enter(CoverageBook& book, NodeId runner, std::uint32_t sequence, std::vector<wire::TaskSpan> spans,
                         PartSet parts = kAllParts) {
  const std::uint32_t held = runner == kHolder ? 5 : 1;
  const wire::CoverageT coverage{
      .runner = raw(runner), .snapshot = kSnapshot, .tasks_held = held, .spans = std::move(spans), .parts = parts};
  book.enter(runner, {.sequence = sequence, .piece = {1}, .coverages = {coverage}});
  return book.take_news();
}

}  // namespace

TEST_CASE("a node is settled only with each of its tasks, once") {
  CoverageBook book(100);
  CHECK(enter(book, kHolder, 0, {{kSnapshot, 1, 0, 3}}).pieces.empty());
  const auto refuses = [&](wire::TaskSpan span) {
    const CoverageBook::News news = enter(book, kTaker, 0, {{kSnapshot, 2, 0, 1}, span});
    return news.pieces.empty() && book.is_dropped(kTaker) && !book.is_settled(kHolder);
  };

  SUBCASE("the rest comes from a taker") {
    CHECK(enter(book, kTaker, 0, {{kSnapshot, 1, 4, 1}, {kSnapshot, 1, 3, 1}}).pieces.size() == 2);
    CHECK(book.is_settled(kHolder));
    CHECK(book.held_encoded_bytes() == 0);
  }
  SUBCASE("the rest comes in two parts of the keys") {
    CHECK(enter(book, kTaker, 0, {{kSnapshot, 1, 3, 2}}, 0x0F).pieces.empty());
    CHECK(enter(book, kTaker, 1, {{kSnapshot, 1, 3, 2}}, 0xF0).pieces.size() == 3);
  }
  SUBCASE("a task twice") { CHECK(refuses({kSnapshot, 1, 2, 2})); }
  SUBCASE("a task that is not there") { CHECK(refuses({kSnapshot, 1, 4, 2})); }
  SUBCASE("another snapshot") { CHECK(refuses({kSnapshot + 1, 1, 3, 2})); }
  SUBCASE("a lost message") { CHECK(enter(book, kHolder, 2, {{kSnapshot, 1, 3, 2}}).dropped == Nodes{kHolder}); }
}

TEST_CASE("a lost snapshot takes with it the partials that cover it, and no others") {
  CoverageBook book(100);
  enter(book, kTaker, 0, {{kSnapshot, 2, 0, 1}, {kSnapshot, 1, 4, 1}});
  SUBCASE("the holder is lost") {
    book.dismiss(kHolder);
    const CoverageBook::News news = book.take_news();
    CHECK(news.dropped == Nodes{kHolder, kTaker});
    CHECK((news.pieces.empty() && !news.spoiled));
  }
  SUBCASE("the taker is lost after it has delivered") {
    book.dismiss(kTaker);
    CHECK(book.take_news().dropped.empty());
    CHECK(enter(book, kHolder, 0, {{kSnapshot, 1, 0, 4}}).pieces.size() == 2);
  }
}

TEST_CASE("a node whose tasks others ran is settled, though its own partial is refused") {
  CoverageBook book(100);
  constexpr NodeId kLost{3};
  book.dismiss(kLost);
  enter(book, kHolder, 0, {{kSnapshot, 1, 0, 5}, {kSnapshot, 2, 0, 1}});
  CHECK(book.stragglers() == Nodes{kTaker});
  CHECK(enter(book, kTaker, 0, {{kSnapshot, raw(kLost), 0, 1}}).pieces.size() == 1);
  CHECK((book.is_settled(kHolder) && book.is_settled(kTaker)));
  CHECK(book.stragglers().empty());
}

TEST_CASE("what there is no room to hold is merged, and its loss spoils the whole") {
  CoverageBook book(0);
  CHECK(enter(book, kHolder, 0, {{kSnapshot, 1, 0, 3}}).pieces.size() == 1);
  book.dismiss(kHolder);
  CHECK(book.take_news().spoiled);
}

TEST_CASE("a node that says why it cannot answer yet is not one to bring back") {
  Attendance attendance({}, Instant{});
  attendance.enrol(NodeId{1}, "n1", true);
  attendance.drop(NodeId{1}, Absence{.how = "restoring from n2", .is_there = true}, Instant{});
  CHECK(attendance.refusal().message ==
        "n1 is restoring from n2, so the answer would be incomplete; use --wait 1h to wait for that, or --partial");
}

}  // namespace gridfold
