// Functions of text. Lengths and positions count characters of UTF-8, from 1.
#include <utf8proc.h>

#include <algorithm>

#include "agent/engine/function.hpp"

namespace gridfold::engine {
namespace {

using Text = std::string_view;

// The offset of the character that has `count` between `from` and itself, or the end.
std::size_t skip_text(Text text, std::size_t from, std::int64_t count) {
  for (; count > 0 && from < text.size(); --count) {
    do ++from;
    while (from < text.size() && (static_cast<unsigned char>(text[from]) & 0xC0) == 0x80);
  }
  return from;
}

std::int64_t text_length(Text text) {
  std::int64_t count = 0;
  for (std::size_t at = 0; at < text.size(); at = skip_text(text, at, 1)) ++count;
  return count;
}

// Counting from 0.
Text characters(Text text, std::int64_t begin, std::int64_t end) {
  const std::size_t first = skip_text(text, 0, begin);
  return text.substr(first, skip_text(text, first, end - std::max<std::int64_t>(begin, 0)) - first);
}

// Beyond any text, and safe to add.
std::int64_t tame(std::int64_t count) { return std::clamp<std::int64_t>(count, -INT32_MAX, INT32_MAX); }

Text leftmost(Text text, std::int64_t count) {
  return characters(text, 0, count < 0 ? text_length(text) + tame(count) : count);
}
Text rightmost(Text text, std::int64_t count) {
  return characters(text, count < 0 ? -tame(count) : text_length(text) - count, INT32_MAX);
}

// A negative start counts from the end, and a negative length goes backwards.
Text substring(Text text, std::int64_t start, std::int64_t length) {
  const std::int64_t anchor = start < 0 ? text_length(text) + tame(start) : tame(start) - 1;
  return characters(text, anchor + std::min<std::int64_t>(tame(length), 0),
                    anchor + std::max<std::int64_t>(tame(length), 0));
}
Text substring_from(Text text, std::int64_t start) { return substring(text, start, INT32_MAX); }

template <bool kLeft, bool kRight>
Text trim_any(Text text, Text unwanted) {
  std::size_t begin = kLeft ? text.size() : 0;
  std::size_t end = kRight ? 0 : text.size();
  for (std::size_t at = 0, next = 0; at < text.size(); at = next) {
    next = skip_text(text, at, 1);
    if (unwanted.find(text.substr(at, next - at)) != Text::npos) continue;
    begin = std::min(begin, at);
    end = std::max(end, next);
  }
  return text.substr(begin, std::max(begin, end) - begin);
}
template <bool kLeft, bool kRight>
Text trim_spaces(Text text) {
  return trim_any<kLeft, kRight>(text, " \u00A0\u3000");
}

// Without a separator each character is a part. A negative number counts from the end.
Text split_part(Text text, Text separator, std::int64_t number) {
  if (separator.empty()) return number == 0 ? Text() : substring(text, number, 1);
  std::vector<Text> parts;
  for (std::size_t at = 0; at <= text.size(); at += parts.back().size() + separator.size()) {
    parts.push_back(text.substr(at, text.find(separator, at) - at));
  }
  const std::int64_t index = number < 0 ? std::ssize(parts) + number : number - 1;
  return index >= 0 && index < std::ssize(parts) ? parts[static_cast<std::size_t>(index)] : Text();
}

bool text_starts_with(Text text, Text part) { return text.starts_with(part); }
bool text_ends_with(Text text, Text part) { return text.ends_with(part); }
bool text_contains(Text text, Text part) { return text.find(part) != Text::npos; }
std::int64_t text_position(Text text, Text part) {
  const std::size_t at = text.find(part);
  return at == Text::npos ? 0 : text_length(text.substr(0, at)) + 1;
}

// After a mismatch only the latest % need take one more character.
bool is_like(Text text, Text pattern) {
  std::size_t at = 0;
  std::size_t next = 0;
  std::size_t retry_at = 0;
  std::size_t retry_next = Text::npos;
  while (at < text.size()) {
    if (next < pattern.size() && pattern[next] == '%') {
      retry_at = at;
      retry_next = ++next;
    } else if (next < pattern.size() && (pattern[next] == '_' || pattern[next] == text[at])) {
      at = pattern[next++] == '_' ? skip_text(text, at, 1) : at + 1;
    } else if (retry_next != Text::npos) {
      at = retry_at = skip_text(text, retry_at, 1);
      next = retry_next;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('%', next) == Text::npos;
}

// Bytes that are no UTF-8 stay as they are.
template <utf8proc_int32_t (*kChange)(utf8proc_int32_t)>
std::string with_case(Text text) {
  std::string changed;
  for (std::size_t at = 0, next = 0; at < text.size(); at = next) {
    next = skip_text(text, at, 1);
    const auto size = static_cast<utf8proc_ssize_t>(next - at);
    utf8proc_int32_t code = 0;
    std::array<utf8proc_uint8_t, 4> bytes{};
    if (utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(&text[at]), size, &code) == size) {
      changed.append(bytes.data(), bytes.data() + utf8proc_encode_char(kChange(code), bytes.data()));
    } else {
      changed.append(text, at, next - at);
    }
  }
  return changed;
}

std::string concatenated(Text first, Text second) { return std::string(first).append(second); }

// These two stop once the text is too long for a block, which `give_texts` then refuses.
std::string replaced(Text text, Text from, Text to) {
  std::string out;
  for (std::size_t at = 0; !from.empty() && out.size() <= kMaxMadeTextBytes && (at = text.find(from)) != Text::npos;) {
    out.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return out.append(text);
}

template <bool kLeft>
std::string padded(Text text, std::int64_t length, Text filler) {
  const Text kept = characters(text, 0, tame(length));
  const std::int64_t step = text_length(filler);
  std::string padding;
  for (std::int64_t rest = tame(length) - text_length(kept);
       rest > 0 && step > 0 && padding.size() <= kMaxMadeTextBytes; rest -= step) {
    padding += characters(filler, 0, rest);
  }
  return kLeft ? concatenated(padding, kept) : concatenated(kept, padding);
}

template <class T>
const T* values_of(const Vector& vector) {
  if constexpr (std::is_same_v<T, Text>) {
    return vector.texts.read();
  } else {
    return vector.integers.read();
  }
}

// Calls `compute` on each row's arguments, of which there are at most three.
template <class Out, class... In>
void for_each_text(Call& call, Out (*compute)(In...)) {
  const auto arguments = [&]<std::size_t... kIndex>(std::index_sequence<kIndex...>) {
    return std::tuple<const In*...>{values_of<In>(call[kIndex])...};
  }(std::index_sequence_for<In...>());
  const auto at = [&](std::size_t i) {
    return std::apply([&](auto... values) { return compute(values[i]...); }, arguments);
  };
  if constexpr (std::is_same_v<Out, std::string>) {
    call.give_texts(at);
  } else if constexpr (std::is_same_v<Out, Text>) {
    for (std::size_t i = 0; i < call.size; ++i) call.out.texts.write()[i] = at(i);
  } else {
    for (std::size_t i = 0; i < call.size; ++i) call.out.integers.write()[i] = at(i);
  }
}

template <auto kCompute>
void on_texts(Call& call) {
  for_each_text(call, kCompute);
}

// A search can take as many steps as the product of the two lengths, and cannot be stopped.
template <auto kCompute>
void searching(Call& call) {
  constexpr std::size_t kMaxSoughtBytes = 1000;
  const std::span sought(call[1].texts.read(), call.size);
  if (std::ranges::max(sought, {}, &Text::size).size() <= kMaxSoughtBytes) return for_each_text(call, kCompute);
  for (std::size_t i = 0; i < call.size; ++i) {
    call.out.texts.write()[i] = {};
    call.out.integers.write()[i] = 0;
    call.set_fault(i, "a pattern, or a text to search for, has over 1,000 bytes: shorten it");
  }
}

}  // namespace

std::vector<Function> text_functions() {
  using enum ValueType;
  return {
      {{"length", {text}, integer}, on_texts<text_length>},
      {{"left", {text, integer}, text}, on_texts<leftmost>},
      {{"right", {text, integer}, text}, on_texts<rightmost>},
      {{"substring", {text, integer}, text}, on_texts<substring_from>},
      {{"substring", {text, integer, integer}, text}, on_texts<substring>},
      {{"trim", {text}, text}, on_texts<trim_spaces<true, true>>},
      {{"trim", {text, text}, text}, searching<trim_any<true, true>>},
      {{"ltrim", {text}, text}, on_texts<trim_spaces<true, false>>},
      {{"ltrim", {text, text}, text}, searching<trim_any<true, false>>},
      {{"rtrim", {text}, text}, on_texts<trim_spaces<false, true>>},
      {{"rtrim", {text, text}, text}, searching<trim_any<false, true>>},
      {{"split_part", {text, text, integer}, text}, searching<split_part>},
      {{"starts_with", {text, text}, boolean}, on_texts<text_starts_with>},
      {{"ends_with", {text, text}, boolean}, on_texts<text_ends_with>},
      {{"contains", {text, text}, boolean}, searching<text_contains>},
      {{"strpos", {text, text}, integer}, searching<text_position>},
      {{"LIKE", {text, text}, boolean}, searching<is_like>},
      {{"lower", {text}, text}, on_texts<with_case<utf8proc_tolower>>},
      {{"upper", {text}, text}, on_texts<with_case<utf8proc_toupper>>},
      {{"||", {text, text}, text}, on_texts<concatenated>},
      {{"replace", {text, text, text}, text}, searching<replaced>},
      {{"lpad", {text, integer, text}, text}, on_texts<padded<true>>},
      {{"rpad", {text, integer, text}, text}, on_texts<padded<false>>},
  };
}

}  // namespace gridfold::engine
