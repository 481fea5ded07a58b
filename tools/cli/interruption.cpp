#include "tools/cli/interruption.hpp"

#include <poll.h>

#include <csignal>

namespace gridfold::cli {
namespace {

constexpr int kLookMilliseconds = 100;  // Another thread may take the signal, and then no wait is cut short.

volatile std::sig_atomic_t interrupted = 0;  // The signal.

}  // namespace

void catch_interruptions() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) std::signal(signal, [](int caught) { interrupted = caught; });
}

bool is_interrupted() { return interrupted != 0; }

Result<> check_interruption() {
  if (is_interrupted()) return fail(Errc::cancelled, "interrupted");
  return {};
}

bool take_ctrl_c() {
  if (interrupted != SIGINT) return false;
  interrupted = 0;
  return true;
}

Result<> wait_for_input(int descriptor) {
  pollfd input{.fd = descriptor, .events = POLLIN};
  while (!is_interrupted() && ::poll(&input, 1, kLookMilliseconds) == 0) {
  }
  return check_interruption();
}

void end_if_interrupted() {
  if (!is_interrupted()) return;
  std::signal(interrupted, SIG_DFL);
  std::raise(interrupted);
}

}  // namespace gridfold::cli
