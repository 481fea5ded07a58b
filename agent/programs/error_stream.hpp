// A program's standard error: counters and status as Hadoop Streaming has them, and the end of all else.
#pragma once

#include <string>
#include <string_view>

#include "agent/engine/fold.hpp"
#include "agent/programs/line_splitter.hpp"

namespace gridfold::programs {

// Errc::limit where there would be too many, or the name is too long.
[[nodiscard]] Result<> add_counter(Counters& counters, std::string_view name, std::int64_t amount);
[[nodiscard]] Result<> add_counters(Counters& counters, const Counters& more);

class ErrorStream {
 public:
  [[nodiscard]] Result<> add(std::string_view bytes);
  [[nodiscard]] Result<> finish();

  [[nodiscard]] const Counters& counters() const { return counters_; }

  // What follows the message of a failure: further lines, or nothing.
  [[nodiscard]] std::string last_words() const;

 private:
  [[nodiscard]] Result<> add_line(std::string_view line);

  LineSplitter lines_;
  Counters counters_;
  std::string status_;
  std::string tail_;
};

}  // namespace gridfold::programs
