#include "tools/cli/confirmation.hpp"

#include <unistd.h>

#include <array>
#include <cstdio>

#include "tools/cli/console.hpp"

namespace gridfold::cli {

Option yes_option(bool& confirmed) {
  return {"--yes", "", "Do not ask first; needed where there is no terminal", &confirmed};
}

Result<> confirm(std::string_view deed) {
  if (::isatty(STDIN_FILENO) == 0) return fail(Errc::usage, "this would {}; say --yes to go on", deed);
  tell(fmt::format("{}? [y/N]", deed));
  std::array<char, 64> line{};
  const std::string_view answer = std::fgets(line.data(), line.size(), stdin) != nullptr ? line.data() : "";
  if (answer == "y\n" || answer == "Y\n" || answer == "yes\n") return {};
  return fail(Errc::cancelled, "nothing was changed");
}

}  // namespace gridfold::cli
