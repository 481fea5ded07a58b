// Ctrl-C and its kin, for commands that must clean up before they end.
#pragma once

#include "schema/result.hpp"

namespace gridfold::cli {

// From now on SIGINT, SIGTERM and SIGHUP do not end the process; the command must look for them.
void catch_interruptions();

[[nodiscard]] bool is_interrupted();
[[nodiscard]] Result<> check_interruption();  // Errc::cancelled once interrupted.

// Whether the interruption was Ctrl-C, which is then forgotten.
[[nodiscard]] bool take_ctrl_c();

// Waits until `descriptor` can be read, or fails as above.
[[nodiscard]] Result<> wait_for_input(int descriptor);

// Ends the process by the signal that it caught, if any, so that a shell's loop stops too.
void end_if_interrupted();

}  // namespace gridfold::cli
