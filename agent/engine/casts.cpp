// Conversions between types.
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <tuple>

#include "agent/columns/decimal.hpp"
#include "agent/engine/function.hpp"

namespace gridfold::engine {
namespace {

// Stores what `convert` makes of each value; nullopt is a fault.
template <class From, class Convert>
void convert_all(Call& call, const Lanes<From>& in, const char* reason, const Convert& convert) {
  using To = typename decltype(convert(in[0]))::value_type;
  constexpr bool kFloating = std::is_same_v<To, double>;
  To* out = std::get<Lanes<To>&>(std::tie(call.out.integers, call.out.reals)).write();
  for (std::size_t i = 0; i < call.size; ++i) {
    const std::optional<To> value = convert(in[i]);
    if (!value) call.set_fault(i, reason);
    out[i] = value.value_or(0);
  }
  call.out.floating = kFloating;
  if (!kFloating) call.out.bounds = measure(call.out.integers.read(), call.size);
}

void keep_digits(Call& call) {
  std::copy_n(call[0].integers.read(), call.size, call.out.integers.write());
  call.out.bounds = call.shape(0).bounds;
}

void keep_reals(Call& call) {
  call.out.floating = true;
  const Vector& in = call[0];
  if (!in.floating) return unscale(in.integers.read(), call.size, in.scale, call.out.reals.write());
  std::copy_n(in.reals.read(), call.size, call.out.reals.write());
}

void integer_to_real(Call& call) {
  const std::int64_t* in = call[0].integers.read();
  std::transform(in, in + call.size, call.out.reals.write(), [](auto value) { return static_cast<double>(value); });
  call.out.floating = true;
}

void integer_to_decimal(Call& call) {
  call.shape(0).bounds.within(kMaxDigits) ? keep_digits(call) : integer_to_real(call);
}

// As in DuckDB, a decimal's half goes away from zero, and a double's to the even side.
template <double (*kRound)(double)>
void real_to_integer(Call& call) {
  convert_all(call, call.floating(0).reals, "a number does not fit a BIGINT", [](double value) {
    const bool fits = value >= -0x1p63 && value < 0x1p63;
    return fits ? std::optional(static_cast<std::int64_t>(kRound(value))) : std::nullopt;
  });
}

void number_to_boolean(Call& call) {
  const std::int64_t* words = call.words(0).integers.read();
  std::transform(words, words + call.size, call.out.integers.write(), [](auto word) { return word != 0; });
}

// The value, or a fault where the condition is false.
void require(Call& call) {
  const Vector& value = call.shape(0).type == Type::real ? call.floating(0) : call[0];
  call.out.floating = value.floating;
  call.out.bounds = value.bounds;
  if (value.floating) std::copy_n(value.reals.read(), call.size, call.out.reals.write());
  if (!value.floating) std::copy_n(value.integers.read(), call.size, call.out.integers.write());
  const Vector& holds = call[1];
  for (std::size_t i = 0; i < call.size; ++i) {
    if (holds.integers[i] == 0) call.set_fault(i, "a number does not fit the type that it is cast to");
  }
}

// True, or a fault where the argument says that a row has the series and the time of the one before.
void refuse_repeat(Call& call) {
  const Vector& repeats = call[0];
  std::fill_n(call.out.integers.write(), call.size, 1);
  for (std::size_t i = 0; i < call.size; ++i) {
    if (repeats.is_null(i) || repeats.integers[i] == 0) continue;
    call.set_fault(i,
                   "a join gives a reading twice, so its series has no single curve: aggregate the series in a "
                   "subquery, and join to that");
  }
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

template <class T>
void text_to_number(Call& call) {
  const char* reason = std::is_same_v<T, double> ? "the text is not a number" : "the text is not a whole number";
  convert_all(call, call[0].texts, reason, [](std::string_view text) {
    text = trimmed(text);
    if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
    T value{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
  });
}

void text_to_boolean(Call& call) {
  convert_all(call, call[0].texts, "the text is not true or false", [](std::string_view text) {
    std::string word(text);
    for (char& letter : word) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    const bool yes = word == "true" || word == "t" || word == "1";
    return yes || word == "false" || word == "f" || word == "0" ? std::optional<std::int64_t>(yes) : std::nullopt;
  });
}

void text_to_timestamp(Call& call) {
  constexpr const char* kReason = "the text is not a time: write it as 2024-03-31 or 2024-03-31 14:30:00+02";
  convert_all(call, call[0].texts, kReason, [&](std::string_view text) -> std::optional<std::int64_t> {
    const auto stamp = parse_iso_stamp(trimmed(text));
    if (!stamp) return std::nullopt;
    return stamp->offset ? stamp->local - *stamp->offset : moment_of(stamp->local, call.zone);
  });
}

std::string real_text(double value) {
  std::string text = fmt::format("{}", value);
  return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

void to_text(Call& call) {
  const Vector& in = call.shape(0).type == Type::real ? call.floating(0) : call[0];
  call.give_texts([&](std::size_t i) {
    if (in.floating) return real_text(in.reals[i]);
    return in.type == Type::boolean ? fmt::format("{}", in.integers[i] != 0) : std::to_string(in.integers[i]);
  });
}

}  // namespace

std::string_view cast_name(ValueType to) {
  constexpr std::array kNames{"::BOOLEAN", "::BIGINT", "::DECIMAL", "::TIMESTAMP", "::VARCHAR", "::DOUBLE"};
  return kNames.at(static_cast<std::size_t>(to));
}

std::vector<Function> cast_functions() {
  using enum ValueType;
  const auto cast = [](ValueType from, ValueType to, void (*kernel)(Call&)) {
    return Function{{cast_name(to), {from}, to}, kernel};
  };
  return {
      cast(boolean, integer, keep_digits),
      cast(boolean, decimal, keep_digits),
      cast(boolean, real, integer_to_real),
      cast(boolean, text, to_text),
      cast(integer, boolean, number_to_boolean),
      cast(integer, decimal, integer_to_decimal),
      cast(integer, real, integer_to_real),
      cast(integer, text, to_text),
      cast(decimal, boolean, number_to_boolean),
      cast(decimal, integer, real_to_integer<std::round>),
      cast(decimal, real, keep_reals),
      cast(decimal, text, to_text),
      cast(real, boolean, number_to_boolean),
      cast(real, integer, real_to_integer<std::nearbyint>),
      cast(real, decimal, keep_reals),
      cast(real, text, to_text),
      cast(text, boolean, text_to_boolean),
      cast(text, integer, text_to_number<std::int64_t>),
      cast(text, decimal, text_to_number<double>),
      cast(text, real, text_to_number<double>),
      cast(text, timestamp, text_to_timestamp),
      {{"$require", {integer, boolean}, integer}, require},
      {{"$require", {decimal, boolean}, decimal}, require},
      {{"$refuse_repeat", {boolean}, boolean}, refuse_repeat, true},
  };
}

}  // namespace gridfold::engine
