// Makes the shell scripts that hosts run, from the functions in host.sh.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace gridfold::field {

// All the functions, then `lines`.
[[nodiscard]] std::string host_script(std::string_view lines);

// As words that a shell takes unchanged.
[[nodiscard]] std::string shell_word(std::string_view text);
[[nodiscard]] std::string shell_words(std::span<const std::string> texts);

}  // namespace gridfold::field
