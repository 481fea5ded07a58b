// The one error style: what the world can cause comes back as a Result; what only our own bug can cause is asserted.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string>
#include <tl/expected.hpp>
#include <utility>

namespace gridfold {

// These numbers cross the network: add at the end.
enum class Errc : std::uint8_t {
  bad_input,     // A file, query or setting is wrong.
  usage,         // The command or its options are wrong.
  unknown_name,  // No such table or column among those known.
  unsupported,   // Valid, but beyond this version.
  conflict,      // It contradicts what is stored.
  limit,         // A named limit or cap was reached.
  corrupt,       // Stored or received bytes fail their checks.
  io,            // The operating system refused.
  missing_node,  // A needed node, or the coordinator, does not answer.
  cancelled,
};

// `message` is for users: it gives the place, the cause and, where there is one, the cure. It starts in lower case and
// has no final stop, so that callers can put their own place before it.
struct Error {
  Errc code = Errc::io;
  std::string message;
};

template <class T = void>
using Result = tl::expected<T, Error>;
using Failure = tl::unexpected<Error>;

[[nodiscard]] Failure fail_formatted(Errc code, fmt::string_view format, fmt::format_args args);

template <class... Args>
[[nodiscard]] Failure fail(Errc code, fmt::format_string<Args...> format, Args&&... args) {
  return fail_formatted(code, format, fmt::make_format_args(args...));
}

// "<what>: <the system's words for errno>".
[[nodiscard]] Failure fail_errno(std::string_view what);

}  // namespace gridfold

#define GRIDFOLD_JOIN_(a, b) a##b
#define GRIDFOLD_JOIN(a, b) GRIDFOLD_JOIN_(a, b)

// Returns the error of a Result from the calling function.
#define GRIDFOLD_TRY(...)                                                                         \
  do {                                                                                            \
    if (auto tried = (__VA_ARGS__); !tried) return ::gridfold::Failure(std::move(tried).error()); \
  } while (false)

// GRIDFOLD_ASSIGN(auto split, read(index)); declares or assigns the value of a Result, or returns its error.
#define GRIDFOLD_ASSIGN(target, ...) GRIDFOLD_ASSIGN_(GRIDFOLD_JOIN(tried_, __LINE__), target, __VA_ARGS__)
#define GRIDFOLD_ASSIGN_(tried, target, ...)                        \
  auto tried = (__VA_ARGS__);                                       \
  if (!tried) return ::gridfold::Failure(std::move(tried).error()); \
  target = std::move(*tried)
