// A command as the words that its program gets. As in Hadoop, no shell is involved.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "schema/result.hpp"

namespace gridfold::programs {

// White space parts words, except within single or double quotes. Errc::usage for an open quote, and for a pipe or a
// redirection, which would reach the program as an argument.
[[nodiscard]] Result<std::vector<std::string>> command_words(std::string_view command);

}  // namespace gridfold::programs
