// A file that an option names, to be written once a long piece of work has succeeded.
#pragma once

#include <string>
#include <string_view>

#include "schema/result.hpp"

namespace gridfold::cli {

// `what` names the contents in an error: "the report". The check leaves the file as it is, or absent.
[[nodiscard]] Result<> check_output_file(const std::string& file, std::string_view what);
[[nodiscard]] Result<> write_output_file(const std::string& file, std::string_view what, std::string_view contents);

}  // namespace gridfold::cli
