// The engine's types and constants.
#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "agent/columns/column.hpp"

namespace gridfold::engine {

// A DOUBLE is one of two types. As `decimal`, which stored columns are, each value that stands for a decimal (see
// columns/decimal.hpp) is computed on exactly. As `real`, which quotients are, none is. `any` is only for signatures.
enum class ValueType : std::uint8_t { boolean, integer, decimal, timestamp, text, real, any };

[[nodiscard]] constexpr ValueType value_type(Type type) { return static_cast<ValueType>(type); }
[[nodiscard]] constexpr Type column_type(ValueType type) {
  return type == ValueType::real ? Type::real : static_cast<Type>(type);
}
[[nodiscard]] inline std::vector<Type> column_types(std::span<const ValueType> types) {
  std::vector<Type> out;
  out.reserve(types.size());
  for (const ValueType type : types) out.push_back(column_type(type));
  return out;
}
static_assert(value_type(Type::real) == ValueType::decimal && value_type(Type::text) == ValueType::text);

struct Constant {
  bool null = false;
  std::int64_t bits = 0;  // An integer, or a double's bits.
  std::string text;

  [[nodiscard]] static Constant of(double value) { return {.bits = std::bit_cast<std::int64_t>(value)}; }
  [[nodiscard]] double real() const { return std::bit_cast<double>(bits); }
  auto operator<=>(const Constant&) const = default;  // NOLINT(modernize-use-nullptr): clang-tidy 14 sees a 0 here.
};

// One overload of a function or an aggregate. Every `any` in it stands for the same type.
struct Signature {
  std::string_view name;
  std::vector<ValueType> parameters;
  ValueType result = ValueType::any;
  std::uint32_t settings = 0;  // So many of the first arguments must be constants, and not NULL.
  bool variadic = false;       // The last parameter may repeat.

  [[nodiscard]] bool takes(std::size_t arguments) const {
    return arguments == parameters.size() || (variadic && arguments > parameters.size());
  }
  [[nodiscard]] ValueType parameter(std::size_t index) const {
    return index < parameters.size() ? parameters[index] : parameters.back();
  }

  // `any` where the arguments are not exactly the parameters.
  [[nodiscard]] ValueType result_for(std::span<const ValueType> arguments) const {
    if (!takes(arguments.size())) return ValueType::any;
    ValueType shared = ValueType::any;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const bool open = parameter(i) == ValueType::any;
      if (open && shared == ValueType::any) shared = arguments[i];
      if (arguments[i] != (open ? shared : parameter(i))) return ValueType::any;
    }
    return result == ValueType::any ? shared : result;
  }
};

template <class Entry>
[[nodiscard]] std::vector<Entry> joined_tables(std::initializer_list<std::vector<Entry> (*)()> parts) {
  std::vector<Entry> all;
  for (const auto part : parts) {
    for (Entry& entry : part()) all.push_back(std::move(entry));
  }
  return all;
}

// The entry of `table`, a list of functions or of aggregates, for this call; null where there is none.
template <class Entry>
[[nodiscard]] const Entry* find_overload(std::span<const Entry> table, std::string_view name,
                                         std::span<const ValueType> arguments) {
  for (const Entry& entry : table) {
    if (entry.signature.name == name && entry.signature.result_for(arguments) != ValueType::any) return &entry;
  }
  return nullptr;
}

}  // namespace gridfold::engine
