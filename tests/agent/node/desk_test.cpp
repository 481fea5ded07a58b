// The bounds on a node's history and stored results, whom it turns to, and its reading of the machine's load.
#include "agent/api/result_frames.hpp"
#include "agent/node/desk/answer_pace.hpp"
#include "agent/node/desk/detached_jobs.hpp"
#include "agent/node/desk/roster.hpp"
#include "agent/node/jobs/duplicate_plans.hpp"
#include "agent/node/jobs/pinned_stage.hpp"
#include "agent/node/load_meter.hpp"
#include "agent/node/replies.hpp"
#include "coordinator/fleet/heartbeat.hpp"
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

TEST_CASE("jobs that fail, even by an exception, displace no result") {
  const Scratch scratch;
  JobBook book;
  DetachedJobs jobs(scratch.path(), 100'000, book, [](const JobRequest& request, auto& sink, const auto& abandoned) {
    if (request.id > 1) throw std::bad_alloc();
    return give_rows(request, sink, abandoned);
  });
  JobRequest request;
  request.detach = true;
  for (request.id = 1; request.id <= kMaxKeptResults + 2; ++request.id) {
    must(jobs.start(request, "laptop"));
    while (book.entries(request.id).at(0).state == wire::JobState::running) std::this_thread::sleep_for(1ms);
  }
  must(jobs.read(1, 0));
  CHECK(book.entries(2).empty());
  CHECK_CONTAINS(book.entries(3).at(0).error, "short of memory");
}

TEST_CASE("a frame's length alone allocates little, and one over the limit is refused") {
  std::size_t most_asked = 0;
  const auto read = [&](std::uint32_t limit) {
    api::FrameWriter sink([](std::string_view) { return Result<>(); });
    std::string_view rest("\0\0\0\x0f", 4);
    const auto source = [&](std::span<char> buffer) -> Result<std::size_t> {
      most_asked = std::max(most_asked, buffer.size());
      return std::exchange(rest, {}).copy(buffer.data(), buffer.size());
    };
    return must_fail(api::read_frames(source, sink, limit)).code;
  };
  CHECK(read(api::kMaxResultFrameBytes) == Errc::io);
  CHECK(read(kMaxStoredFrameBytes) == Errc::limit);
  CHECK(most_asked < 2 * kMegabyte);
}

TEST_CASE("the runs of standing jobs push no user's job out of the history") {
  JobBook book;
  book.close({.id = 1});
  for (std::uint32_t id = 2; id < 2 * kMaxEndedJobs; ++id) book.close({.id = id, .standing = true});
  CHECK(book.entries(1).size() == 1);
  CHECK(book.entries().size() == 1 + kMaxEndedStandingRuns);
}

TEST_CASE("an answer that nobody waits for any more is cancelled, and the link then rests") {
  AnswerPace pace;
  const NodeId near{1};
  const NodeId far{2};
  pace.on_sent(near, 1, Ticket{1}, Instant());
  pace.on_sent(far, 1, Ticket{2}, Instant());
  pace.on_settled(near, 1);
  CHECK(pace.take_late(far, Instant(1s)).empty());
  const Instant late(kRoundPatience);
  CHECK(pace.take_late(near, late).empty());
  CHECK(pace.take_late(far, late) == std::vector{Ticket{2}});
  CHECK_FALSE(pace.rests(near, late));
  CHECK(pace.rests(far, late));
  CHECK_FALSE(pace.rests(far, late + kRestAfterLateAnswer));
}

struct SmallFleet {
  static constexpr NodeId kDesk{1};
  static constexpr NodeId kHub{2};
  static constexpr NodeId kPole{3};
  static constexpr NodeId kLaptop{4};
  using Names = std::vector<std::string>;

  Record record{.members = {{kDesk, {.name = "desk", .role = MemberRole::operator_node}},
                            {kHub, {.name = "hub"}},
                            {kPole, {.name = "pole", .metered = true}},
                            {kLaptop, {.name = "laptop", .role = MemberRole::client}}},
                .voters = {kDesk, kHub}};
};

TEST_CASE_FIXTURE(SmallFleet, "whatever a coordinator says is down, it gains no job and hides no cancellation") {
  CHECK(must(Roster::of(record, kLaptop, {kDesk, kHub}).choose_owner()).name == "desk");
  const Roster told = Roster::of(record, kLaptop, {kHub});
  CHECK_CONTAINS(must_fail(told.choose_owner()).message, "no operator that votes is up");
  CHECK(told.witnesses_against("hub") == Names{"desk", "pole"});
  CHECK(told.witnesses_against("desk").empty());
  record.voters = {kHub};
  CHECK(must(Roster::of(record, kLaptop, {kDesk, kHub}).choose_owner()).name == "hub");
}

TEST_CASE_FIXTURE(SmallFleet, "a metered node is asked only on request, and a member asks only itself") {
  const auto all = [](const RosterNode&) { return true; };
  const Roster roster = Roster::of(record, kLaptop, {kHub, kPole});
  CHECK(roster.call(all, false).spared == Names{"desk", "pole"});
  CHECK(roster.call(all, true).asked == Names{"hub", "pole", "laptop"});
  CHECK(Roster::of(record, kPole, {kHub}).call(all, false).asked == Names{"pole"});
}

TEST_CASE_FIXTURE(SmallFleet, "a status has every member under its own name, whatever the reply lists") {
  std::vector<wire::MemberStatusT> told(3);
  std::tie(told[0].id, told[0].name, told[0].up) = std::tuple(raw(kDesk), "hub", true);
  std::tie(told[1].id, told[1].name) = std::tuple(5U, "laptop");
  std::tie(told[2].id, told[2].name) = std::tuple(6U, "newcomer");
  Names seen;
  for (const NodeStatus& node : status_from(told, record).nodes) {
    seen.push_back(fmt::format("{} {} {}", node.name, node.role, node.up));
  }
  CHECK(seen ==
        Names{"desk operator true", "hub member false", "pole member false", "laptop client false", "newcomer  false"});
}

TEST_CASE("a brief must name the table that it reads, which is what the audit log says") {
  const Scratch scratch;
  const auto store = must(Store::open(scratch.path(), "n1"));
  const Config config;
  const CopyBook copies(scratch.path(), config);
  MemoryBudget budget(kMegabyte, {});
  ProgramHost programs(scratch.path(), {}, budget, {});
  const TableSchema table{.name = "bills", .key = {{"meter", Type::integer}}, .zone = "UTC"};
  wire::BriefT brief{
      .kind = "sql", .plan = must(duplicates::plan_extent(table, {})), .table_schema = encode_schema(table)};
  must(pin_stage(*store, copies, programs, brief, nullptr));
  SUBCASE("a decoy") { brief.table_schema = encode_schema({.name = "weather", .key = table.key, .zone = "UTC"}); }
  SUBCASE("none, under a mandate") { std::tie(brief.table_schema, brief.mandate) = std::pair(Bytes(), Bytes{1}); }
  CHECK_CONTAINS(must_fail(pin_stage(*store, copies, programs, brief, nullptr)).message, "reads bills");
}

TEST_CASE("of vitals that are too large only the figures are taken") {
  Vitals vitals{.site = std::string(kMaxVitalsBytes, 'x'), .slots = 3};
  const Vitals taken = from_wire(to_wire(Heartbeat{.vitals = vitals})).vitals.value_or(Vitals{});
  CHECK(taken.site.empty());
  CHECK(taken.slots == 3);
  CHECK(taken.disk.faults.size() == 1);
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

TEST_CASE("the usable cores are the tightest quota around the process, under either version of control groups") {
  const Scratch root;
  for (const char* folder : {"proc/self", "sys/fs/cgroup/apps/agent", "sys/fs/cgroup/cpu/old"})
    std::filesystem::create_directories(root.path() / folder);
  CHECK(usable_cores(root.path()) >= 1);
  root.write("proc/self/cgroup", "3:cpu,cpuacct:/old\n0::/apps/agent\n");
  root.write("sys/fs/cgroup/apps/agent/cpu.max", "max 100000\n");
  root.write("sys/fs/cgroup/apps/cpu.max", "50000 100000\n");
  root.write("sys/fs/cgroup/cpu/old/cpu.cfs_quota_us", "-1\n");
  root.write("sys/fs/cgroup/cpu/old/cpu.cfs_period_us", "20000\n");
  CHECK(usable_cores(root.path()) == 0.5);
  root.write("sys/fs/cgroup/cpu/old/cpu.cfs_quota_us", "5000\n");
  CHECK(usable_cores(root.path()) == 0.25);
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
