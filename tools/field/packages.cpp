#include "tools/field/packages.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <optional>

#include "agent/ingest/names.hpp"

namespace gridfold::field {
namespace {

struct PackageForm {
  bool is_deb;
  std::string_view before_version;
  std::string_view before_architecture;
  std::string_view ending;
};

constexpr PackageForm kPackageForms[] = {{true, "gridfold_", "_", ".deb"}, {false, "gridfold-", "-linux-", ".tar.xz"}};

constexpr std::string_view kBeforeRelease = "~deb";

std::optional<PackageFile> package_named(const std::filesystem::path& path) {
  const std::string name = path.filename();
  for (const PackageForm& form : kPackageForms) {
    if (!name.starts_with(form.before_version) || !name.ends_with(form.ending)) continue;
    const std::string middle = name.substr(0, name.size() - form.ending.size()).substr(form.before_version.size());
    const std::size_t joint = middle.rfind(form.before_architecture);
    if (joint == std::string::npos) continue;
    const std::size_t mark = std::min(middle.find(kBeforeRelease), joint);
    const std::size_t release = std::min(mark + kBeforeRelease.size(), joint);
    return PackageFile{path, form.is_deb, middle.substr(0, mark),
                       middle.substr(joint + form.before_architecture.size()), middle.substr(release, joint - release)};
  }
  return std::nullopt;
}

bool is_newer(const std::string& version, const std::string& other) {
  return ::strverscmp(version.c_str(), other.c_str()) > 0;
}

// Empty for a processor that gridfold is not built for, such as the ARMv6 of a first Raspberry Pi.
std::string_view architecture_of(std::string_view machine) {
  if (machine == "x86_64") return "amd64";
  if (machine == "aarch64") return "arm64";
  return is_among(machine, "armv7l armv8l") ? "armhf" : "";
}

}  // namespace

HostSurvey parse_survey(std::string_view lines) {
  std::map<std::string_view, std::string> said;
  for (const std::string_view line : split_at(lines, '\n')) {
    if (const std::size_t space = line.find(' '); space != line.npos)
      said[line.substr(0, space)] = line.substr(space + 1);
  }
  return {said["machine"], said["debian"], said["release"],        said["program"],           said["version"],
          said["digest"],  said["agent"],  said.contains("stale"), said.contains("enrolled"), said.contains("systemd")};
}

Result<std::vector<PackageFile>> find_packages(const std::filesystem::path& folder) {
  std::vector<PackageFile> found;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    if (auto package = package_named(entry->path())) found.push_back(std::move(*package));
  }
  if (found.empty()) {
    return fail(
        Errc::bad_input,
        "there is no gridfold package in {}; name their folder with --packages, or build them with tools/package.sh",
        folder.string());
  }
  std::ranges::sort(found, is_newer, &PackageFile::version);
  return found;
}

Result<std::optional<PackageFile>> package_for(const HostSurvey& host, const std::vector<PackageFile>& all) {
  const std::string_view processor = architecture_of(host.machine);
  if (processor.empty())
    return fail(Errc::unsupported, "its processor is {}, and gridfold needs x86-64, ARMv7 or ARMv8", host.machine);
  for (const bool deb : {true, false}) {
    if (!host.version.empty() && deb != host.program.starts_with("/usr/bin/")) continue;
    const auto newest = std::ranges::find_if(all, [&](const PackageFile& package) {
      return package.is_deb == deb && package.architecture == (deb ? std::string_view(host.debian) : processor) &&
             (package.release.empty() || package.release == host.release);
    });
    if (newest != all.end() && !is_newer(host.version, newest->version)) return *newest;
  }
  if (!host.version.empty()) return std::nullopt;
  return fail(Errc::bad_input, "there is no package for it; build one with tools/package.sh {}", processor);
}

}  // namespace gridfold::field
