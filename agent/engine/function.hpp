// Scalar functions. To add one, write its kernel and give it a line in the table at the end of the same file.
#pragma once

#include <array>
#include <functional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "agent/columns/calendar.hpp"
#include "agent/engine/value.hpp"
#include "agent/engine/vectors.hpp"

namespace gridfold::engine {

inline constexpr std::size_t kMaxMadeTextBytes = 4'000'000;  // By all calls for one block; more is a fault.

// An expression's values for one block. A value that cannot be computed is a fault, and fails the query only if it is
// used: not if WHERE drops its row, or CASE takes another branch.
struct Computed {
  Vector vector;
  Texts texts;                      // What `vector.texts` views, where the function makes new text.
  std::vector<const char*> faults;  // For each row the reason, or null; empty where there is none.
};

struct CallScratch {
  static constexpr std::size_t kSlots = 3;
  std::array<Vector, kSlots> converted;
  std::array<Vector, kSlots> spread;
  std::size_t made_text_bytes = 0;  // That all the results hold.
};

// What a kernel works with. It fills `size` values of `out`, one for each row or, where the arguments' runs agree, one
// for each run. Arguments from the third on share their storage, so take those one at a time.
class Call {
 public:
  Call(std::span<const Vector* const> arguments, Computed& result, std::uint32_t rows, const Zone& query_zone,
       CallScratch& scratch)
      : size(result.vector.size),
        out(result.vector),
        zone(query_zone),
        arguments_(arguments),
        texts_(result.texts),
        faults_(result.faults),
        rows_(rows),
        scratch_(scratch) {}

  [[nodiscard]] std::size_t arity() const { return arguments_.size(); }
  [[nodiscard]] const Shape& shape(std::size_t index) const { return *arguments_[index]; }
  [[nodiscard]] std::int64_t setting(std::size_t index) const { return arguments_[index]->integers[0]; }

  // An argument as `size` values: as it is, as doubles, and as words.
  [[nodiscard]] const Vector& operator[](std::size_t index) { return sized(index, *arguments_[index]); }
  [[nodiscard]] const Vector& floating(std::size_t index);
  [[nodiscard]] const Vector& words(std::size_t index);

  // Two arguments of one type in one form: both floating, or both with the same scale.
  [[nodiscard]] std::pair<const Vector&, const Vector&> alike(std::size_t first, std::size_t second);

  // Fills `out` with new texts. `make` is not asked for those that are NULL.
  void give_texts(const std::function<std::string(std::size_t index)>& make);

  void set_null(std::size_t index);
  void set_fault(std::size_t index, const char* reason);  // Unless the value is NULL already.

  const std::uint32_t size;
  Vector& out;
  const Zone& zone;

 private:
  [[nodiscard]] const Vector& sized(std::size_t index, const Vector& argument);
  [[nodiscard]] Vector& converted(std::size_t index);

  std::span<const Vector* const> arguments_;
  Texts& texts_;
  std::vector<const char*>& faults_;
  std::uint32_t rows_;
  CallScratch& scratch_;
};

struct Function {
  Signature signature;
  void (*kernel)(Call& call) = nullptr;

  // Otherwise a NULL argument gives NULL, and `out.valid` says so before the kernel runs.
  bool handles_nulls = false;

  // Whether the result in `row` depends on an argument, and so takes over its fault. Null means always.
  bool (*depends_on)(std::size_t index, std::span<const Vector* const> arguments, std::uint32_t row) = nullptr;
};

// Overloads of a name come narrowest first. Names that SQL cannot spell as a call are operators or start with `$`.
[[nodiscard]] std::span<const Function> functions();

[[nodiscard]] std::string_view cast_name(ValueType to);

// The parts of the table, one a file.
[[nodiscard]] std::vector<Function> arithmetic_functions();
[[nodiscard]] std::vector<Function> cast_functions();
[[nodiscard]] std::vector<Function> logic_functions();
[[nodiscard]] std::vector<Function> math_functions();
[[nodiscard]] std::vector<Function> text_functions();
[[nodiscard]] std::vector<Function> time_functions();
[[nodiscard]] std::vector<Function> time_conversion_functions();

// The moment at which clocks in `zone` showed `local`: the later of two, and an hour on where they skipped it.
[[nodiscard]] std::int64_t moment_of(std::int64_t local, const Zone& zone);

}  // namespace gridfold::engine
