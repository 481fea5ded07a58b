#include "tools/cli/interruption.hpp"

#include <csignal>

namespace gridfold::cli {
namespace {

volatile std::sig_atomic_t interrupted = 0;

}  // namespace

void catch_interruptions() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) std::signal(signal, [](int) { interrupted = 1; });
}

bool is_interrupted() { return interrupted != 0; }

Result<> check_interruption() {
  if (is_interrupted()) return fail(Errc::cancelled, "interrupted");
  return {};
}

}  // namespace gridfold::cli
