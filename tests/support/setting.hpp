// A number from the environment, by which a short test becomes a long run.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <string>

namespace gridfold::test {

inline std::uint32_t setting(const char* name, std::uint32_t otherwise) {
  const char* text = std::getenv(name);
  return text == nullptr ? otherwise : static_cast<std::uint32_t>(std::stoul(text));
}

}  // namespace gridfold::test
