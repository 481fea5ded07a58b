// The gridfold program: its signals and exit statuses.
#include <csignal>

#include "tools/cli/console.hpp"
#include "tools/cli/parser.hpp"

namespace gridfold::cli {
namespace {

enum ExitStatus : std::uint8_t { kDone = 0, kFailed = 1, kWrongUsage = 2, kNodeMissing = 3 };

ExitStatus conclude(const Result<>& outcome) {
  if (outcome || is_closed_output(outcome.error())) return kDone;
  tell_error(outcome.error().message);
  if (outcome.error().code == Errc::usage) return kWrongUsage;
  return outcome.error().code == Errc::missing_node ? kNodeMissing : kFailed;
}

}  // namespace
}  // namespace gridfold::cli

int main(int argc, char** argv) {
  // A closed pipe and a file-size limit then come back as errors of the write that met them.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  using namespace gridfold::cli;
  return conclude(parse_and_run(program(), {argv + 1, argv + argc}));
}
