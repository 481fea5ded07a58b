// Results go to standard output, and all else to standard error.
#pragma once

#include <string_view>

#include "schema/result.hpp"

namespace gridfold::cli {

// Unbuffered. Fails on a full disk, and on a closed pipe, which `is_closed_output` tells apart.
[[nodiscard]] Result<> write_output(std::string_view text);
[[nodiscard]] bool is_closed_output(const Error& error);

// A line, or several, on standard error. They may quote a file or a peer, so control characters are escaped.
void tell(std::string_view message);

// `what` is the start of an error's message.
[[nodiscard]] Result<> write_all(int descriptor, std::string_view bytes, std::string_view what);

}  // namespace gridfold::cli
