// Gives the demo's dashboard something to show: meters that go on sending, and a job every few seconds.
#pragma once

#include <filesystem>
#include <string_view>
#include <utility>
#include <vector>

#include "schema/result.hpp"
#include "tools/cli/demo_readings.hpp"
#include "tools/lab/lab.hpp"

namespace gridfold::cli {

// The source that each node must have in its settings.
inline constexpr std::string_view kDemoSource =
    "[source.meters]\nkind = \"folder\"\npath = \".\"\npattern = \"latest.csv\"\nsettle_s = 1\ntable = \"live\"\n"
    "key = [\"meter\"]\n";

struct DemoActivity {
  std::vector<std::pair<std::filesystem::path, Feeder>> nodes;  // By folder. The first is asked.
  std::vector<std::string_view> questions;                      // Asked in turn.
};

// Returns once interrupted. The user may kill any node meanwhile.
[[nodiscard]] Result<> keep_busy(const lab::RunningLab& running, const DemoActivity& activity);

}  // namespace gridfold::cli
