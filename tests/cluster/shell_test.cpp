// The SQL shell on a real pseudo-terminal, scripts, and Ctrl-C.
#include <poll.h>
#include <pty.h>
#include <sys/wait.h>

#include <array>
#include <chrono>
#include <csignal>
#include <thread>

#include "tests/cluster/lab_fleet.hpp"

namespace gridfold::test {
namespace {

using namespace std::chrono_literals;

// A shell command whose controlling terminal the test types on.
class Terminal {
 public:
  explicit Terminal(const std::string& command) {
    const winsize size{.ws_row = 50, .ws_col = 500};
    child_ = ::forkpty(&master_, nullptr, nullptr, &size);
    REQUIRE(child_ >= 0);
    if (child_ > 0) return;
    std::signal(SIGINT, SIG_DFL);
    ::execl("/bin/sh", "sh", "-c", command.c_str(), nullptr);
    ::_exit(127);
  }
  ~Terminal() {
    if (child_ > 0) ::kill(child_, SIGKILL);
    if (child_ > 0) finish();
    ::close(master_);
  }
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;

  void type(std::string_view keys) const { REQUIRE(::write(master_, keys.data(), keys.size()) == std::ssize(keys)); }

  // Reads on until just after `text`.
  void expect(std::string_view text) {
    while (shown_.find(text) == std::string::npos) {
      pollfd input{.fd = master_, .events = POLLIN};
      std::array<char, 4096> buffer{};
      const ssize_t count = ::poll(&input, 1, 60'000) == 1 ? ::read(master_, buffer.data(), buffer.size()) : 0;
      REQUIRE_MESSAGE(count > 0, "no ", std::string(text), " in ", shown_);
      shown_.append(buffer.data(), static_cast<std::size_t>(count));
    }
    shown_.erase(0, shown_.find(text) + text.size());
  }

  // Until the editor has the terminal, keys would be taken by its driver.
  void await_prompt(std::string_view prompt = "gridfold> ") {
    expect(prompt);
    termios mode{};
    for (int tries = 0; tries < 6000 && ::tcgetattr(master_, &mode) == 0 && (mode.c_lflag & ICANON) != 0; ++tries)
      std::this_thread::sleep_for(10ms);
  }

  int finish() {
    int status = 0;
    ::waitpid(std::exchange(child_, 0), &status, 0);
    return status;
  }

 private:
  int master_ = -1;
  pid_t child_ = 0;
  std::string shown_;
};

// Waits until both agents compute, or until neither does. A thread that wants the CPU counts, however busy the machine
// is.
void await_tasks(const LabFleet& fleet, bool running) {
  const std::string script = R"sh(for n in n1 n2; do
      for look in 1 2 3 4 5; do cat /proc/$(cat lab/$n/agent.pid)/task/*/stat 2>/dev/null | grep -c ') R ' || true; sleep 0.02; done | grep -cx 0 || true
    done | tr -d '\n')sh";
  const auto deadline = std::chrono::steady_clock::now() + 60s;
  while (fleet.output("n1", script) != (running ? "00" : "55")) REQUIRE(std::chrono::steady_clock::now() < deadline);
}

}  // namespace

TEST_CASE("the shell edits, remembers and times statements, and Ctrl-C cancels a job on every node") {
  const LabFleet fleet(2);
  for (const char* node : {"n1", "n2"}) {
    fleet.output(
        node,
        fmt::format("(echo ts,meter,kw; seq -f '%.0f,{},1' 1700000000 1700049999) | gridfold import r - --key meter",
                    node));
  }
  fleet.output("n1", "(echo n; seq 100000) | gridfold import numbers - --reference");
  const std::string endless = "SELECT max(sqrt(kw + a.n + b.n)) FROM r, numbers a, numbers b;";
  const std::string folder = fleet.output("n1", "printf %s \"$PWD\"");
  const std::string sql = fmt::format("cd {} && HOME=. TERM=xterm exec {} sql --data lab/n1 --format csv",
                                      shell_quoted(folder), shell_quoted(GRIDFOLD_BINARY));
  {
    Terminal shell(sql);
    shell.await_prompt();
    shell.type("SELECT wrong FROM r;\n");
    shell.expect("there is no column wrong");
    shell.await_prompt();
    shell.type(endless + "\n");
    await_tasks(fleet, true);
    shell.type("\x03");
    shell.await_prompt();
    await_tasks(fleet, false);
    shell.type("ELECT count(*) || 'é;' AS n\x01S\n");  // Ctrl-A goes to the start of the line.
    shell.await_prompt("...> ");
    shell.type("FROM r;\n");
    shell.expect("100000é;");
    shell.expect("1 row from 100,000 on 2 nodes in ");
    shell.await_prompt();
    shell.type("\x04");
    CHECK(shell.finish() == 0);
  }
  CHECK(fleet.output("n1", "stat -c %a .gridfold_history") == "600\n");
  {
    Terminal shell(sql);
    shell.await_prompt();
    shell.type("\x1b[A\n");
    shell.expect("100000é;");
    shell.await_prompt();
    shell.type("quit\n");
    CHECK(shell.finish() == 0);
  }
  Terminal plain(sql + " " + shell_quoted(endless));
  await_tasks(fleet, true);
  plain.type("\x03");
  CHECK(WTERMSIG(plain.finish()) == SIGINT);
  await_tasks(fleet, false);

  const Finished script =
      fleet.run("n1", R"(printf 'SELECT 1 AS a;\n-- next\nSELECT\n  b FROM r;\nSELECT 3' | gridfold sql --format csv)");
  CHECK(script.status == 1);
  CHECK(script.out == "a\n1\n");
  CHECK_CONTAINS(script.err, "in the statement from line 3: line 2, column 3: there is no column b");
  CHECK(fleet.output("n1", "printf 'SELECT 1 AS a; SELECT 2 AS b' | gridfold sql --format csv") == "a\n1\nb\n2\n");
}

}  // namespace gridfold::test
