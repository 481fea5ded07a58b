// The bounds on a node's history and stored results, and its reading of the machine's load.
#include "agent/node/desk/detached_jobs.hpp"
#include "agent/node/load_meter.hpp"
#include "tests/support/support.hpp"

namespace gridfold::test {
namespace {

using namespace std::chrono_literals;

// Gives a row of 8 bytes for each of its threads.
Result<JobReport> give_rows(const JobRequest& request, ResultSink& sink, const std::function<bool()>& /*abandoned*/) {
  GRIDFOLD_TRY(sink.begin({{{"n", Type::integer}}, "UTC"}));
  GRIDFOLD_TRY(sink.rows({{{.type = Type::integer, .integers = std::vector<std::int64_t>(request.threads)}}}));
  return JobReport{.result_rows = request.threads};
}

TEST_CASE("the oldest results make room for a whole one only, and the rest outlive a restart") {
  const Scratch scratch;
  {
    JobBook book;
    DetachedJobs jobs(scratch.path(), 100'000, book, give_rows);
    JobRequest request;
    request.detach = true;
    for (const std::uint32_t rows : {5000U, 5000U, 5000U, 20'000U}) {
      ++request.id;
      request.threads = rows;
      must(jobs.start(request, "laptop"));
      while (book.entries(request.id).at(0).state == wire::JobState::running) std::this_thread::sleep_for(1ms);
    }
  }
  JobBook book;
  const DetachedJobs jobs(scratch.path(), 100'000, book, give_rows);
  CHECK(book.entries(1).empty());
  must_fail(jobs.read(1, 0));
  CHECK(book.entries(2).at(0).rows == 5000);
  CHECK(must(jobs.read(2, 0)).size() == book.entries(2).at(0).result_bytes);
  CHECK_CONTAINS(book.entries(4).at(0).error, "raise limits.results_mb");
}

TEST_CASE("the history keeps the latest jobs, and a name is read back") {
  JobBook book;
  JobRequest request;
  for (request.id = 1; request.id <= kMaxEndedJobs + 5; ++request.id) {
    book.open(request, "north");
    Result<JobReport> outcome;
    book.close(book.ending(request.id, outcome));
  }
  CHECK(book.entries().size() == kMaxEndedJobs);
  CHECK(book.entries().front().id == 6);
  CHECK(must(OwnedJobName::parse("sub-12-0000001f")).owner == "sub-12");
  for (const char* wrong : {"", "north", "north-", "north-1f", "north-00000000"}) must_fail(OwnedJobName::parse(wrong));
}

TEST_CASE("the load is that of the tightest control group, without its file cache") {
  const Scratch root;
  for (const char* folder : {"proc/self", "sys/fs/cgroup/apps/agent"})
    std::filesystem::create_directories(root.path() / folder);
  root.write("proc/self/cgroup", "0::/apps/agent\n");
  root.write("proc/meminfo", "MemTotal: 1000 kB\nMemFree: 10 kB\nMemAvailable: 750 kB\n");
  root.write("sys/fs/cgroup/apps/agent/cpu.max", "max 100000\n");
  root.write("sys/fs/cgroup/apps/agent/memory.max", "max\n");
  root.write("sys/fs/cgroup/apps/cpu.max", "50000 100000\n");
  root.write("sys/fs/cgroup/apps/cpu.stat", "usage_usec 1000000\n");
  LoadMeter meter(root.path(), {}, root.path());
  CHECK(meter.sample(Instant(10s)).load == MachineLoad{.memory = 0.25});

  root.write("sys/fs/cgroup/apps/cpu.stat", "usage_usec 1400000\n");
  root.write("sys/fs/cgroup/apps/memory.max", "1000\n");
  root.write("sys/fs/cgroup/apps/memory.current", "900\n");
  root.write("sys/fs/cgroup/apps/memory.stat", "anon 500\ninactive_file 300\nactive_file 100\n");
  const MachineLoad busy = meter.sample(Instant(11s)).load;
  CHECK(busy.cpu == doctest::Approx(0.8));
  CHECK(busy.memory == 0.5);
  CHECK(meter.sample(Instant(12s)).load.cpu == 0);
  CHECK(meter.steadied() == busy);
}

}  // namespace
}  // namespace gridfold::test
