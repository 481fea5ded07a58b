// What to write in place of words that other databases take.
#pragma once

#include <string>
#include <string_view>

namespace gridfold::sql {

// ": " and the cure, to end a refusal of `word` with; empty where none is known.
[[nodiscard]] std::string hint_for(std::string_view word);

}  // namespace gridfold::sql
