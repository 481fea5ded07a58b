#include "schema/result.hpp"

#include <cerrno>
#include <system_error>

namespace gridfold {

Failure fail_formatted(Errc code, fmt::string_view format, fmt::format_args args) {
  return Failure(Error{code, fmt::vformat(format, args)});
}

Failure fail_errno(std::string_view what) {
  const std::string reason = std::generic_category().message(errno);
  return fail(Errc::io, "{}: {}", what, reason);
}

}  // namespace gridfold
