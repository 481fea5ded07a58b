#include "agent/node/toml_edit.hpp"

#include <fmt/core.h>

namespace gridfold {

void set_toml_key(std::string& text, std::string_view heading, std::string_view key, std::string_view value) {
  if (!text.ends_with('\n')) text += '\n';
  const std::string title = fmt::format("\n[{}]", heading);
  if (!heading.empty() && ('\n' + text).find(title) == std::string::npos) text += title + '\n';

  // With a line feed before it, a match is at the line's own place in `text`.
  const std::string lines = '\n' + text;
  const std::size_t begin = heading.empty() ? 0 : text.find('\n', lines.find(title)) + 1;
  const std::size_t end = lines.find("\n[", begin);
  const std::string line = fmt::format("{} = {}", key, value);
  for (const std::string& start :
       {fmt::format("\n{} =", key), fmt::format("\n{}=", key), fmt::format("\n# {} =", key)}) {
    const std::size_t at = lines.find(start, begin);
    if (at >= end) continue;
    text.replace(at, text.find_first_of("\r\n", at) - at, line);
    return;
  }
  text.insert(begin, line + '\n');
}

}  // namespace gridfold
