// Debian's Python, which has the modules that apt installs; the one on PATH may not.
#pragma once

#include <cstdio>

#include "tests/support/support.hpp"

namespace gridfold::test {

inline constexpr std::string_view kDebianPython = "/usr/bin/python3";

// `modules` are separated by spaces. False, after printing a line that starts "SKIPPED:", where one is absent.
inline bool has_python_modules(std::string_view modules) {
  constexpr std::string_view kAllAreThere =
      "import importlib.util as u, sys; sys.exit(None in map(u.find_spec, sys.argv[1:]))";
  if (run_shell(fmt::format("{} -c '{}' {}", kDebianPython, kAllAreThere, modules)).status == 0) return true;
  fmt::print("SKIPPED: a test that needs the Python modules {}\n", modules);
  return false;
}

}  // namespace gridfold::test
