// A set of type-checked expressions. Each is held once, so what a query repeats is computed once.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "agent/engine/value.hpp"
#include "schema/result.hpp"

namespace gridfold::engine {

struct Function;

inline constexpr std::uint32_t kMaxExpressions = 16'384;  // Mostly the constants of long IN lists.
inline constexpr std::uint32_t kMaxCalls = 1000;  // Each holds a block on every thread; it also bounds recursion.
inline constexpr std::size_t kMaxConstantBytes = 1'000'000;  // Of all texts, which travel in the plan.

// Arguments come before the call that uses them.
using ExpressionId = std::uint32_t;

struct Expression {
  enum class Kind : std::uint8_t { column, constant, call };
  Kind kind = Kind::constant;
  ValueType type = ValueType::boolean;
  std::uint32_t column = 0;
  Constant constant;
  const Function* function = nullptr;
  std::vector<ExpressionId> arguments;

  [[nodiscard]] bool calls(std::string_view name) const;
  auto operator<=>(const Expression&) const = default;  // NOLINT(modernize-use-nullptr): as for Constant.
};

// Adding fails with Errc::limit beyond the limits above.
class Program {
 public:
  [[nodiscard]] Result<ExpressionId> add_column(std::uint32_t column, ValueType type);
  [[nodiscard]] Result<ExpressionId> add_constant(Constant constant, ValueType type);

  // Errc::unsupported where no overload takes exactly these arguments, which are in the program.
  [[nodiscard]] Result<ExpressionId> add_call(std::string_view name, std::span<const ExpressionId> arguments);

  [[nodiscard]] std::size_t size() const { return expressions_.size(); }
  [[nodiscard]] const Expression& operator[](ExpressionId id) const { return expressions_[id]; }
  [[nodiscard]] std::vector<ValueType> types_of(std::span<const ExpressionId> ids) const;

  // Whether those of a call's arguments that must be constants are.
  [[nodiscard]] bool has_settings(const Signature& signature, std::span<const ExpressionId> arguments) const;

 private:
  [[nodiscard]] Result<ExpressionId> add(Expression expression);

  std::vector<Expression> expressions_;
  std::map<Expression, ExpressionId> ids_;
  std::uint32_t calls_ = 0;
  std::size_t text_bytes_ = 0;
};

}  // namespace gridfold::engine
