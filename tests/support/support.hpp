// What every test may use: scratch folders, the public data, other programs, and unwrapping a Result.
#pragma once

#include <doctest/doctest.h>

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

#include "schema/result.hpp"

namespace gridfold::test {

// A new, empty folder, removed with all in it.
class Scratch {
 public:
  Scratch();
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  std::filesystem::path write(std::string_view name, std::string_view contents) const;

 private:
  std::filesystem::path path_;
};

[[nodiscard]] std::string read_file(const std::filesystem::path& file);

// Each gives nullopt, after printing a line that starts "SKIPPED:", where the thing is absent; the test then returns.
[[nodiscard]] std::optional<std::filesystem::path> shared_data(std::string_view relative);  // Under ../shared/data.
[[nodiscard]] std::optional<std::filesystem::path> find_program(std::string_view name);     // On PATH.

struct Finished {
  int status = -1;
  std::string out;
  std::string err;
};

// Runs a shell command to its end. Pass each argument through `shell_quoted`.
[[nodiscard]] Finished run_shell(const std::string& command);
[[nodiscard]] std::string shell_quoted(std::string_view word);

void check_contains(std::string_view text, std::string_view part, const char* file, int line);

// The value; an error ends the test case with its message.
template <class T>
T must(Result<T> result) {
  if (!result) FAIL(result.error().message);
  if constexpr (!std::is_void_v<T>) return std::move(*result);
}

// The error; a value ends the test case.
template <class T>
Error must_fail(const Result<T>& result) {
  if (result) FAIL("expected an error");
  return result.error();
}

}  // namespace gridfold::test

#define CHECK_CONTAINS(text, part) ::gridfold::test::check_contains(text, part, __FILE__, __LINE__)
