// Changes one key of a TOML text, and keeps its comments and layout.
#pragma once

#include <string>
#include <string_view>

namespace gridfold {

// `heading` is empty for the top level, and `value` is TOML. It replaces the key's line, or else one that shows the key
// in a comment. It knows only the usual layout, so the caller must check the outcome by reading it.
void set_toml_key(std::string& text, std::string_view heading, std::string_view key, std::string_view value);

}  // namespace gridfold
