#include "tools/field/packages.hpp"

#include "tests/support/support.hpp"

namespace gridfold::field {
namespace {

TEST_CASE(
    "a host gets the newest package for its architecture and release, in the form that it has, and never an older "
    "one") {
  const test::Scratch folder;
  CHECK_CONTAINS(test::must_fail(find_packages(folder.path())).message, "--packages");
  for (const char* name : {"gridfold_0.9.0~deb12_armhf.deb", "gridfold_0.10.0~deb12_armhf.deb",
                           "gridfold_0.10.0~deb13_armhf.deb", "gridfold_0.10.0~deb12_arm64.deb", "gridfold_.deb",
                           "gridfold-0.10.0-linux-arm64.tar.xz", "other_1_amd64.deb"}) {
    folder.write(name, "");
  }
  const std::vector<PackageFile> all = test::must(find_packages(folder.path()));
  const std::pair<const char*, const char*> cases[] = {
      {"machine aarch64\ndebian arm64\nrelease 12\nversion \n", "gridfold_0.10.0~deb12_arm64.deb"},
      {"machine aarch64\ndebian arm64\nrelease 13\n", "gridfold-0.10.0-linux-arm64.tar.xz"},
      {"machine aarch64\ndebian armhf\nrelease 12\n", "gridfold_0.10.0~deb12_armhf.deb"},
      {"machine aarch64\n", "gridfold-0.10.0-linux-arm64.tar.xz"},
      {"machine armv7l\ndebian armhf\nrelease 13\n", "gridfold_0.10.0~deb13_armhf.deb"},
      {"machine aarch64\ndebian arm64\nrelease 12\nprogram /usr/bin/gridfold\nversion 0.10.0\n",
       "gridfold_0.10.0~deb12_arm64.deb"},
      {"machine aarch64\ndebian arm64\nrelease 12\nprogram /usr/local/bin/gridfold\nversion 0.9.0\n",
       "gridfold-0.10.0-linux-arm64.tar.xz"},
      {"machine aarch64\ndebian arm64\nrelease 12\nprogram /usr/bin/gridfold\nversion 0.11.0\n", ""},
      {"machine x86_64\ndebian amd64\n", "there is no package for it; build one with tools/package.sh amd64"},
      {"machine armv6l\ndebian armhf\n", "its processor is armv6l, and gridfold needs x86-64, ARMv7 or ARMv8"},
  };
  for (const auto& entry : cases) {
    const Result<std::optional<PackageFile>> chosen = package_for(parse_survey(entry.first), all);
    CHECK((chosen ? chosen->value_or(PackageFile()).path.filename().string() : chosen.error().message) == entry.second);
  }
}

}  // namespace
}  // namespace gridfold::field
