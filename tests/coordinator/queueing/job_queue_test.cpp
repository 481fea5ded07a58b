// The queue policies, on one made-up core whose jobs never run out of tasks.
#include "coordinator/queueing/job_queue.hpp"

#include <algorithm>

#include "tests/support/support.hpp"

namespace gridfold::test {
namespace {

using namespace std::chrono_literals;

constexpr Duration kStep = 10ms;  // Each task takes one.

class OneCore {
 public:
  explicit OneCore(const QueueSettings& settings) : queue(settings, 1) {}

  void add(const std::string& queue_name = "", std::uint32_t priority = kDefaultPriority) {
    tasks.push_back({&queue.open({tasks.size() + 1, "sql", queue_name, priority}, now_), 50'000'000, 1000, 5000});
  }

  // Gives each job's share of the time.
  std::vector<double> run(Duration span) {
    std::vector<double> shares(tasks.size());
    for (const Instant end = now_ + span; now_ < end;) {
      const Candidate* task = queue.start_one(tasks, now_);
      now_ += kStep;
      if (task != nullptr) {
        queue.end_one(*task->job, kStep, now_);
        shares[static_cast<std::size_t>(task->job->ticket.job - 1)] += to_seconds(kStep) / to_seconds(span);
        own_ += to_seconds(kStep) / to_seconds(kLoadSampleGap);
      }
      if (now_.time_since_epoch() % kLoadSampleGap != 0s) continue;
      const double cpu = std::min(1.0, other_software.cpu + own_);
      queue.observe({{cpu, other_software.memory}, cpu - other_software.cpu, 1}, now_);
      own_ = 0;
    }
    return shares;
  }

  JobQueue queue;
  std::vector<Candidate> tasks;
  MachineLoad other_software;

 private:
  Instant now_{};
  double own_ = 0;
};

doctest::Approx near(double share) { return doctest::Approx(share).epsilon(0.02); }

TEST_CASE("fifo goes by priority and then by arrival") {
  OneCore core({"fifo"});
  core.add();
  core.add();
  CHECK(core.run(5s).at(0) == near(1));
  core.add("", 6);
  CHECK(core.run(2s).at(2) == near(1));
}

TEST_CASE("fair doubles a share with each step of priority, and lets a newcomer straight through") {
  OneCore core({"fair"});
  core.add();
  core.add("", 6);
  CHECK(core.run(30s).at(1) == near(2.0 / 3));
  core.add();
  CHECK(core.run(300ms).at(2) == near(1));
}

TEST_CASE("capacity keeps each queue's share however many jobs it has, and lends what is idle") {
  OneCore core({"capacity", {{"desk", 60}, {"idle", 20}}});
  for (const char* queue : {"one", "another", "desk"}) core.add(queue);
  const std::vector<double> shares = core.run(30s);
  CHECK(shares.at(2) == near(0.75));
  CHECK(shares.at(0) == near(0.25));
}

TEST_CASE("no job starves, under any policy, priority or load") {
  for (const std::string& policy : queue_policy_names()) {
    CAPTURE(policy);
    OneCore core({policy});
    core.other_software = {1, 1};
    core.add("", kHighestPriority);
    core.add("", kLowestPriority);
    for (int round = 0; round < 5; ++round) CHECK(std::ranges::min(core.run(kMaxTaskWait + 3 * kStep)) > 0);
  }
}

TEST_CASE("a job does not starve while its long task runs") {
  JobQueue queue({"fair"}, 1);
  std::vector<Candidate> tasks{{&queue.open({1}, Instant())}};
  REQUIRE(queue.start_one(tasks, Instant()) != nullptr);
  const Instant end(2 * kMaxTaskWait);
  tasks.push_back({&queue.open({2}, end - 1s)});
  queue.end_one(*tasks[0].job, 2 * kMaxTaskWait, end);
  CHECK(queue.start_one(tasks, end) == &tasks[1]);
}

TEST_CASE("bayes fills the room that other software leaves, and no more") {
  for (const double load : {0.0, 0.3, 0.5}) {
    CAPTURE(load);
    OneCore core({"bayes"});
    core.other_software.cpu = load;
    core.add();
    CHECK(core.run(60s).at(0) + load > 0.7);
    CHECK(core.queue.machine().overloaded_for() < 15s);
  }
}

TEST_CASE("bayes learns from what follows, and holds back neither a backup nor a light job") {
  OneCore core({"bayes"});
  core.other_software.memory = 0.95;
  core.add();
  CHECK(core.run(20s).at(0) < 0.25);
  const std::vector<Lesson> lessons = core.queue.lessons();
  const auto kind = std::ranges::find(lessons, "sql", &Lesson::value);
  REQUIRE(kind != lessons.end());
  CHECK(kind->overloaded > 30);
  CHECK(kind->good == 0);
  core.add();
  core.tasks[1].tasks_left = 10;
  CHECK(core.run(100ms).at(1) == near(1));
  core.tasks[0].is_repeat = true;
  CHECK(core.run(1s).at(0) == near(1));
}

TEST_CASE("bayes goes on once memory is back under the threshold, where the machine may rest") {
  OneCore core({"bayes"});
  core.add();
  core.other_software.memory = 0.95;
  core.run(kLoadSampleGap);
  core.other_software.memory = 0.7;
  CHECK(core.run(20s).at(0) > 0.6);
}

TEST_CASE("bayes lets an overload last only on a node that the job waits for, and slows no light job's forecast") {
  OneCore core({"bayes"});
  core.add();
  core.other_software.cpu = 0.5;
  SUBCASE("it lends nothing") {
    CHECK(core.run(10s).at(0) < 0.4);
    core.add();
    CHECK(core.queue.pace(*core.tasks[0].job, Instant(10s)) < 0.5);
    CHECK(core.queue.pace(*core.tasks[1].job, Instant(10s)) == 1);
  }
  SUBCASE("it lends") {
    core.tasks[0].is_lending = true;
    CHECK(core.run(10s).at(0) == near(1));
  }
}

TEST_CASE("a machine is overloaded above 87%, until it is back under 66%") {
  OverloadWatch watch;
  Instant now{};
  for (const auto& [cpu, overloaded] :
       {std::pair(0.86, false), {0.88, true}, {0.67, true}, {0.65, false}, {0.8, false}}) {
    watch.observe({{.cpu = cpu, .memory = 0.7}}, now += 1s);
    CHECK(watch.is_overloaded() == overloaded);
  }
  CHECK(watch.overloaded_for() == 2s);
}

}  // namespace
}  // namespace gridfold::test
