// A decoder under test. Each *_target.cpp defines one, which both libFuzzer and the seeded test then run.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "schema/result.hpp"
#include "schema/units.hpp"

namespace gridfold::fuzz {

struct Target {
  using Seeds = std::vector<Bytes> (*)();
  using Run = Result<> (*)(ByteView input);

  // Adds itself to `targets`, so it must be static.
  Target(std::string_view name, Seeds seeds, Run run) noexcept;

  std::string_view name;
  Seeds seeds;  // Inputs that `run` accepts.
  Run run;      // Takes any bytes. It aborts only where the product is at fault.
};

[[nodiscard]] std::span<const Target* const> targets();

// Several buffers as one input, and back. A mark parts them, since lengths would not survive mutation.
[[nodiscard]] Bytes joined(const std::vector<Bytes>& parts);
[[nodiscard]] std::vector<Bytes> parts_of(ByteView input);  // At least one.

[[nodiscard]] inline Bytes bytes_of(std::string_view text) { return {text.begin(), text.end()}; }

}  // namespace gridfold::fuzz
