// What the owner of a DELETE or DROP TABLE records, and what it advises, as nodes answer or stay away.
#include "agent/node/jobs/deletion_job.hpp"

#include <deque>

#include "schema/deletion_generated.h"
#include "schema/wire.hpp"
#include "tests/support/support.hpp"

namespace gridfold::test {
namespace {

struct DeletionOwner {
  struct Asking {
    std::vector<std::string> answer;
    std::vector<std::string> away;
    bool breaks = false;
  };

  Result<JobReport> run(const std::string& statement) {
    request.kind = "sql";
    request.arguments = {statement};
    const auto ask = [this](const wire::BriefT& brief, const std::set<NodeId>&, bool,
                            const DeletionMeans::TakePiece& take) -> Result<JobReport> {
      REQUIRE(!askings.empty());
      const Asking asking = askings.front();
      askings.pop_front();
      const bool held = must(decode_deletion(brief.deletion)).table == "t";
      for (const std::string& node : asking.answer)
        must(take(pack(wire::DeletionOutcomeT{.node = node, .held = held})));
      if (asking.breaks) return fail(Errc::cancelled, "the job was cancelled");
      JobReport report;
      for (const std::string& node : asking.away) report.missing.push_back({.name = node, .how = "down"});
      return report;
    };
    const RecordCalls calls{.record = [this](const Deletion& deletion) {
      recorded.push_back(deletion);
      return Result<>();
    }};
    const TableSchema table{.name = "t", .key = {{"meter", Type::text}}, .zone = "UTC"};
    return run_deletion(request, {&table, 1}, {.run = ask, .record = calls, .own_name = "n1", .references = {}});
  }

  JobRequest request;
  std::deque<Asking> askings;
  std::vector<Deletion> recorded;
};

TEST_CASE_FIXTURE(DeletionOwner, "what is recorded after a wait binds only the nodes that were waited for") {
  request.wait = std::chrono::hours(1);
  askings = {{{"n1", "n2"}, {"n3"}}, {{"n3"}}};
  must(run("DROP TABLE t"));
  CHECK(recorded == std::vector<Deletion>{{.table = "t", .drops = true, .missed = {"n3"}},
                                          {.table = "t", .ids = {{"node", {"n3"}}}}});
  askings = {{{"n1"}, {"n3"}}, {{}, {"n3"}}};
  CHECK(must_fail(run("DELETE FROM t WHERE true")).code == Errc::missing_node);
  CHECK(recorded.size() == 3);
}

TEST_CASE_FIXTURE(DeletionOwner, "the advice for finishing spares the nodes that are done") {
  askings = {{{"n1"}, {"n2", "n3"}}, {{"n1"}, {"n3"}}};
  CHECK_CONTAINS(must_fail(run("DELETE FROM t WHERE true")).message, "again with AND node IN ('n2', 'n3')");
  CHECK_CONTAINS(must_fail(run("DROP TABLE t")).message,
                 "DELETE FROM t WHERE node IN ('n3'), and then gridfold drop t");
}

TEST_CASE_FIXTURE(DeletionOwner, "a deletion that breaks off is recorded if any node has carried it out") {
  askings = {{.breaks = true}, {.answer = {"n1"}, .breaks = true}};
  CHECK_CONTAINS(must_fail(run("DELETE FROM t WHERE true")).message, "not recorded");
  CHECK(recorded.empty());
  CHECK_CONTAINS(must_fail(run("DELETE FROM t WHERE true")).message, "done on n1");
  CHECK(recorded.size() == 1);
}

TEST_CASE_FIXTURE(DeletionOwner, "a mistake is refused, and not recorded") {
  askings = {{{"n1"}}, {{"n1"}, {"n3"}}, {{"n1"}}};
  CHECK_CONTAINS(must_fail(run("DROP TABLE tt")).message, "there is no table tt");
  CHECK_CONTAINS(must_fail(run("DROP TABLE tt")).message, "\nn3 could not be asked");
  must(run("DROP TABLE IF EXISTS tt"));
  request.local = true;
  CHECK_CONTAINS(must_fail(run("DELETE FROM t WHERE node = 'typo'")).message, "no node named typo");
  request.max_network = 3000;
  CHECK_CONTAINS(must_fail(run("DROP TABLE t")).message, "takes no --max-network");
  CHECK(recorded.empty());
}

}  // namespace
}  // namespace gridfold::test
