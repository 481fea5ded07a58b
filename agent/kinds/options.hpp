// A kind's own options: how it declares them, and how its plan reads what was given.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "schema/result.hpp"

namespace gridfold {

// `--NAME VALUE` after `gridfold run`, and a member of "options" in the API. Kinds may share a name, if all or none of
// them make it a flag.
struct KindOption {
  std::string_view name;
  std::string_view value_name;  // Empty for a flag.
  std::string_view help;
  bool repeats = false;
};

// The command line sends the contents of the files that this option names along with the job.
inline constexpr std::string_view kFileOptionName = "file";

// What was given, as it was typed. A flag has the value "true" or "false". Errors are Errc::usage and name the option.
class GivenOptions {
 public:
  using Values = std::map<std::string, std::vector<std::string>>;

  GivenOptions() = default;
  explicit GivenOptions(Values values) : values_(std::move(values)) {}

  // Refuses an option that `kind` has not declared, and a second value for one that does not repeat.
  [[nodiscard]] Result<> check(std::string_view kind, std::span<const KindOption> declared) const;

  [[nodiscard]] std::span<const std::string> all(std::string_view name) const;
  [[nodiscard]] std::string text(std::string_view name, std::string_view otherwise = {}) const;
  [[nodiscard]] bool flag(std::string_view name) const { return text(name) == "true"; }
  [[nodiscard]] Result<std::uint64_t> whole(std::string_view name, std::uint64_t otherwise, std::uint64_t least,
                                            std::uint64_t most) const;
  [[nodiscard]] Result<double> real(std::string_view name, double otherwise, double least, double most) const;

 private:
  Values values_;
};

}  // namespace gridfold
