// kill -9 at random moments of imports, sealing and queries. GRIDFOLD_KILLS says how often.
#include <sys/wait.h>
#include <algorithm>

#include <atomic>
#include <csignal>
#include <map>
#include <random>
#include <thread>

#include "schema/units.hpp"
#include "tests/support/setting.hpp"
#include "tests/tools/cli/machine.hpp"
#include "tools/lab/process.hpp"

namespace gridfold::test {
namespace {

using namespace std::chrono_literals;

// File k has its own day. Most fit the log, and fill it in a few turns; every seventh makes splits of its own.
int rows_in_file(int file) { return file % 7 == 6 ? 140'000 : file % 2 == 0 ? 8'000 : 50; }

std::int64_t watts_of(int file, int row) { return (std::int64_t{row} * row * 7919 + file) % 1'000'003; }

std::string line_of(int file, int row) {
  const int second = row / 2;
  return fmt::format("{}-{:02}-{:02}T{:02}:{:02}:{:02}Z,m{},{},{}\n", 2000 + file / 336, file / 28 % 12 + 1,
                     file % 28 + 1, second / 3600, second / 60 % 60, second % 60, row % 2, file, watts_of(file, row));
}

// Every fifth repeats a reading of the one before, which then has to be merged.
std::string csv_of(int file) {
  std::string csv = "ts,meter,batch,watts\n";
  for (int row = 0; row < rows_in_file(file); ++row) csv += line_of(file, row);
  return file % 5 == 4 ? csv + line_of(file - 1, 0) : csv;
}

void count_cut(bool succeeded, const std::atomic<bool>& killing, std::atomic<int>& cut) {
  CHECK((succeeded || killing));
  cut += succeeded ? 0 : 1;
}

class Victim {
 public:
  Victim() { REQUIRE(import_next()); }

  // Imports and queries run side by side through the agent, until it is gone.
  void kill_agent_after(Duration pause) {
    const pid_t agent = start({"agent"});
    machine_.output_of("await 'grep -qs ready victim.log'");
    std::atomic<bool> killing = false;
    std::jthread importing([&] {
      while (!killing) count_cut(import_next(), killing, imports_cut);
    });
    std::jthread querying([&] {
      while (!killing) count_cut(query(), killing, queries_cut);
    });
    std::this_thread::sleep_for(pause);
    killing = true;
    end(agent);
  }

  void kill_import_after(Duration pause) {
    const pid_t import = start({"import", "readings", write_next(), "--key", "meter"});
    std::this_thread::sleep_for(pause);
    const bool acknowledged = end(import);
    acknowledged_ += acknowledged ? 1 : 0;
    imports_cut += acknowledged ? 0 : 1;
  }

  // Any answer has every file that was acknowledged before it was asked, and only whole files that were sent.
  bool query() {
    const int least = acknowledged_;
    const Finished finished = machine_.run(
        "gridfold sql --format csv 'SELECT batch, count(*) AS n, sum(watts) AS w FROM readings GROUP BY 1 ORDER BY 1'");
    if (finished.status != 0) return false;
    const auto files = static_cast<int>(std::ranges::count(finished.out, '\n') - 1);
    CHECK(files >= least);
    CHECK(finished.out == answer_for(files));
    return true;
  }

  void check_store() const { machine_.output_of("gridfold check"); }
  [[nodiscard]] int acknowledged() const { return acknowledged_; }

  std::atomic<int> imports_cut = 0;
  std::atomic<int> queries_cut = 0;

 private:
  std::string write_next() const { return machine_.scratch.write("next.csv", csv_of(acknowledged_)); }

  bool import_next() {
    write_next();
    if (machine_.run("gridfold import readings next.csv --key meter").status != 0) return false;
    ++acknowledged_;
    return true;
  }

  std::string answer_for(int files) {
    std::string answer = "batch,n,w\n";
    for (int file = 0; file < files; ++file) {
      const auto [sum, is_new] = sums_.try_emplace(file);
      for (int row = 0; is_new && row < rows_in_file(file); ++row) sum->second += watts_of(file, row);
      answer += fmt::format("{},{},{}\n", file, rows_in_file(file), sum->second);
    }
    return answer;
  }

  [[nodiscard]] pid_t start(std::vector<std::string> arguments) const {
    arguments.insert(arguments.end(), {"--data", machine_.scratch.path() / "node"});
    return must(lab::spawn({GRIDFOLD_BINARY, arguments, machine_.scratch.write("victim.log", "")}));
  }

  // Whether it had succeeded first.
  static bool end(pid_t process) {
    ::kill(process, SIGKILL);
    int status = -1;
    ::waitpid(process, &status, 0);
    CHECK((status == 0 || WIFSIGNALED(status)));
    return status == 0;
  }

  Machine machine_;
  std::atomic<int> acknowledged_ = 0;
  std::map<int, std::int64_t> sums_;
};

TEST_CASE("kill -9 loses no acknowledged row and changes no answer") {
  const auto kills = static_cast<int>(test::setting("GRIDFOLD_KILLS", 12));
  std::mt19937 random(1);
  Victim victim;
  for (int kill = 0; kill < kills; ++kill) {
    CAPTURE(kill);
    if (kill % 4 == 3) {
      victim.kill_import_after(random() % 60'000 * 1us);
    } else {
      victim.kill_agent_after(random() % 400'000 * 1us);
    }
    REQUIRE(victim.query());
  }
  victim.check_store();
  MESSAGE(kills, " kills cut ", victim.imports_cut.load(), " imports and ", victim.queries_cut.load(),
          " queries short; ", victim.acknowledged(), " files were acknowledged");
}

}  // namespace
}  // namespace gridfold::test
