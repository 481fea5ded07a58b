// The watched folder.
#include "tests/agent/node/sources/gateway.hpp"

namespace gridfold::test {
namespace {

constexpr std::string_view kTotals = "SELECT count(*), sum(kw) FROM s";

TEST_CASE_FIXTURE(Gateway, "a watched folder takes whole files once, and copes with cut and bad ones") {
  configure("kind = 'folder'\npath = '../in'\nsettle_s = 0.05\ntag = ['meter=m1']");
  start();
  await_fault("cannot read");
  output_of(R"(mkdir new; cd new
    printf 'ts,kw\n2024-01-01,1\n' >a.csv
    printf 'ts,kw\n2024-01-02,2\n' | gzip >b.csv.gz.part; head -c 30 b.csv.gz.part >b.csv.gz
    printf 'ts,kw\n2024-01-03,100\n' | tee .hidden.csv >../outside.csv; ln -s ../outside.csv link.csv
    cd ..; mv new in)");
  await_state([](const SourceState& source) { return source.readings == 1 && source.rejects == 1; });
  CHECK_CONTAINS(state().last_reject, "b.csv.gz: the gzip data is cut short");

  // An upload stalls in mid-number for so long that it is taken, and then goes on.
  output_of(R"(mv in/b.csv.gz.part in/b.csv.gz; printf 'ts,kw\n2024-01-04,4' >in/c.csv)");
  await_answer(kTotals, "3,7\n");
  output_of(R"(printf '0\n' >>in/c.csv)");
  await_answer(kTotals, "3,43\n");

  CHECK(agent->stop() == 0);
  output_of(R"(gridfold drop s --yes; printf 'ts,kw\n2024-01-05,5\n' >in/d.csv)");
  start();
  await_answer(kTotals, "1,5\n");
}

}  // namespace
}  // namespace gridfold::test
