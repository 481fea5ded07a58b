// What the doctor has found, and how it is shown.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gridfold::doctor {

// A problem needs someone to act. Advice may describe a choice that was made on purpose.
enum class Severity : bool { problem, advice };

struct Finding {
  Severity severity = Severity::problem;
  std::string_view check;  // One word, on which scripts may depend.
  std::string node;        // Empty where it concerns the whole fleet.
  std::string message;     // With the cure, where there is one.
};

using Findings = std::vector<Finding>;

// Both put problems first. The text cuts short a long run of findings of one check.
[[nodiscard]] std::string as_text(Findings findings);
[[nodiscard]] std::string as_json(Findings findings);

}  // namespace gridfold::doctor
