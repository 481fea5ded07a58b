// What an installed gridfold owes its system: word to the service manager, files of the right owner, the man page and
// completion. tests/package has the same under a real systemd.
#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <future>

#include "schema/descriptor.hpp"
#include "tests/tools/cli/machine.hpp"

namespace gridfold::test {
namespace {

TEST_CASE_FIXTURE(Machine, "an agent says when it is ready, again and again that it is alive, and when it stops") {
  const Descriptor manager(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  sockaddr_un address{.sun_family = AF_UNIX};
  (scratch.path() / "notify").native().copy(address.sun_path, sizeof address.sun_path - 1);
  REQUIRE(::bind(manager.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0);
  const timeval patience{.tv_sec = 120};
  ::setsockopt(manager.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  const auto hears = [&manager](std::string_view state) {
    std::array<char, 64> said{};
    for (int others = 0; others < 1000; ++others) {
      const ssize_t size = ::recv(manager.get(), said.data(), said.size(), 0);
      if (size < 0) break;
      if (state == std::string_view(said.data(), static_cast<std::size_t>(size))) return true;
    }
    return false;
  };

  auto script = std::async(std::launch::async, [this] {
    return run(
        "export NOTIFY_SOCKET=$PWD/notify WATCHDOG_USEC=1000000; start_agent; await '[ -e enough ]'; stop_agent TERM");
  });
  CHECK(hears("READY=1"));
  CHECK(has("node/agent.sock"));
  for (int feed = 0; feed < 3; ++feed) CHECK(hears("WATCHDOG=1"));
  scratch.write("enough", "");
  CHECK(hears("STOPPING=1"));
  CHECK(script.get().status == 0);
}

TEST_CASE_FIXTURE(Machine, "an agent may open as many files as the hard limit allows") {
  CHECK(output_of(R"(ulimit -Sn 256; ulimit -Hn 2000; start_agent
    awk '/open files/ { print $4 }' /proc/$agent/limits; stop_agent TERM)") == "2000\n");
}

TEST_CASE_FIXTURE(Machine, "root works in another user's folder as that user, and still reads its own files") {
  if (::geteuid() != 0) return fmt::print("SKIPPED: a test that needs root\n");
  CHECK(output_of(fmt::format(R"(set -e
    chmod 711 .; chmod 600 good.csv; install -d -o 64321 -g 64321 node
    gridfold import readings good.csv; start_agent; gridfold import readings more.csv
    grep CapPrm /proc/$agent/status; stop_agent KILL || true
    {}; find node -mindepth 1 \( ! -user 64321 -o -perm /077 \))",
                              kSum)) == "CapPrm:\t0000000000000000\nn,kw\n4,17.5\n");
}

TEST_CASE_FIXTURE(Machine, "completion offers commands and options, and leaves the rest to the shell") {
  const auto offers = [this](std::string_view words) {
    return output_of(fmt::format("gridfold complete -- {} | cut -d: -f1 | paste -sd ' '", words));
  };
  CHECK(offers("imp") == "import\n");
  CHECK(offers("lab ''") == "up down kill start cut heal\n");
  CHECK(offers("lab up /tmp/lab --nodes 3 --s") == "--scenario\n");
  CHECK(offers("status --h") == "--help\n");
  for (const char* words : {"import readings ''", "sql --data d", "manu", "nonsense --"}) CHECK(offers(words) == "\n");
}

TEST_CASE_FIXTURE(Machine, "the man page has every command and option that help shows") {
  CHECK(output_of(R"sh(
    gridfold manual | sed 's/\\&//g; s/\\-/-/g' >page
    gridfold --help | sed -n 's/^  \([a-z]*\)   *[A-Z].*/\1/p' >commands
    grep -c '^\(import\|sim\)$' commands
    for command in $(cat commands); do
      sed -n "/^.SS \"gridfold $command /,/^.SS/p; /^.SS \"gridfold $command\"/p" page >section
      [ -s section ] || echo $command
      for option in $(gridfold $command --help | sed -n 's/^  \(--[a-z-]*\).*/\1/p'); do
        grep -qF -e "fB$option\\" section || echo $command $option
      done
    done)sh") == "2\n");
}

}  // namespace
}  // namespace gridfold::test
