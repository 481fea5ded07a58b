// What the tests that run programs share.
#pragma once

#include <cstdio>

#include "tests/tools/cli/machine.hpp"

namespace gridfold::test {

// False, after a line that starts "SKIPPED:", where this machine cannot run Python under bubblewrap.
[[nodiscard]] inline bool can_run_programs() {
  const Finished trial =
      run_shell("bwrap --unshare-all --unshare-user --disable-userns --ro-bind / / /usr/bin/python3 -c pass");
  if (trial.status != 0) std::printf("SKIPPED: bubblewrap cannot run /usr/bin/python3\n");
  return trial.status == 0;
}

// `below PID` lists a process's descendants, and `below PID NAME` those of that name.
inline constexpr std::string_view kBelow = R"sh(
  below() {
    for child in $(pgrep -P "$1"); do
      if grep -qsx "${2:-.*}" /proc/$child/comm; then echo $child; fi
      (below $child "$2")
    done
  }
)sh";

// With the table `readings`, and the programs that jobs ship accepted.
struct OpenMachine : Machine {
  explicit OpenMachine(std::string_view more_settings = "") {
    output_of("gridfold import readings good.csv");
    scratch.write("node/gridfold.toml",
                  fmt::format("name = \"solo\"\n[programs]\naccept_shipped = true\n{}", more_settings));
  }
};

}  // namespace gridfold::test
