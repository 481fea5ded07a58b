// Names of tables, columns and keywords match whatever their letter case.
#pragma once

#include <string>
#include <string_view>

namespace gridfold {

// Of ASCII letters only.
[[nodiscard]] inline std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

}  // namespace gridfold
