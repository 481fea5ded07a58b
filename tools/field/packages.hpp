// Which of the packages in a folder suit a host.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "schema/result.hpp"

namespace gridfold::field {

// What `survey` in host.sh prints.
struct HostSurvey {
  std::string machine;  // As uname has it.
  std::string debian;   // Its architecture, where it has apt.
  std::string release;  // Of its system, such as 12.
  std::string program;  // The path of gridfold, if it is installed,
  std::string version;  // and its version, if it runs.
  std::string digest;
  std::string agent;   // "managed" where host.sh can restart it, else "foreign"; empty where none runs.
  bool stale = false;  // That foreign agent is of a release that has been replaced.
  bool enrolled = false;
  bool systemd = false;
};
[[nodiscard]] HostSurvey parse_survey(std::string_view lines);

struct PackageFile {
  std::filesystem::path path;
  bool is_deb = false;
  std::string version;
  std::string architecture;
  std::string release;  // Of Debian, for a .deb whose name says so.
};

// The .debs and tarballs, by their names, newest first. Fails where there is none.
[[nodiscard]] Result<std::vector<PackageFile>> find_packages(const std::filesystem::path& folder);

// The .deb for its release, else the tarball; but a host keeps the form that it has. None where it has a version that
// is newer, or that the folder has nothing to replace with.
[[nodiscard]] Result<std::optional<PackageFile>> package_for(const HostSurvey& host,
                                                             const std::vector<PackageFile>& all);

}  // namespace gridfold::field
