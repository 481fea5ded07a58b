// Cuts bytes that come in any portions into lines.
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "schema/result.hpp"

namespace gridfold::programs {

inline constexpr std::size_t kMaxLineBytes = 1'000'000;  // A few of them fit one piece of a partial.

// `take` gets each line without its end, and gives a Result. Of a line that is too long, it gets parts that are too.
class LineSplitter {
 public:
  template <class Take>
  [[nodiscard]] Result<> add(std::string_view bytes, const Take& take) {
    for (std::size_t end = 0; (end = bytes.find('\n')) != std::string_view::npos; bytes.remove_prefix(end + 1)) {
      GRIDFOLD_TRY(begun_.empty() ? take(bytes.substr(0, end)) : take(begun_.append(bytes.substr(0, end))));
      begun_.clear();
    }
    begun_ += bytes;
    return begun_.size() > kMaxLineBytes ? finish(take) : Result<>();
  }

  // Gives a last line that has no end.
  template <class Take>
  [[nodiscard]] Result<> finish(const Take& take) {
    return begun_.empty() ? Result<>() : take(std::exchange(begun_, {}));
  }

 private:
  std::string begun_;
};

}  // namespace gridfold::programs
