// Results go to standard output, and all else to standard error.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "schema/result.hpp"

namespace gridfold::cli {

// Unbuffered. Fails on a full disk, and on a closed pipe, which `is_closed_output` tells apart.
[[nodiscard]] Result<> write_output(std::string_view text);
[[nodiscard]] bool is_closed_output(const Error& error);

// A line, or several, on standard error. They may quote a file or a peer, so control characters are escaped.
void tell(std::string_view message);
void tell_error(std::string_view message);  // After the program's name.

// Replaces the line of progress on standard error, which must be a screen; an empty one erases it. So does `tell`.
void show_progress(std::string_view line);

// Whether the descriptor is a terminal that obeys escape sequences; and whether NO_COLOR then allows colour.
[[nodiscard]] bool is_screen(int descriptor);
[[nodiscard]] bool takes_colour(int descriptor);

enum class Paint : std::uint8_t { bold = 1, red = 31, yellow = 33 };
[[nodiscard]] std::string painted(std::string_view text, Paint paint, bool colour);

// As `write_output`, with those whole words in colour where the output takes it.
[[nodiscard]] Result<> write_highlighted(std::string text,
                                         std::initializer_list<std::pair<std::string_view, Paint>> words);

// `what` is the start of an error's message.
[[nodiscard]] Result<> write_all(int descriptor, std::string_view bytes, std::string_view what);

}  // namespace gridfold::cli
