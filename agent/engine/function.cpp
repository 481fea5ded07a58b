#include "agent/engine/function.hpp"

#include <algorithm>

namespace gridfold::engine {
namespace {

std::size_t slot(std::size_t index) { return std::min(index, CallScratch::kSlots - 1); }

}  // namespace

const Vector& Call::sized(std::size_t index, const Vector& argument) {
  return spread(argument, size, scratch_.spread[slot(index)]);
}

Vector& Call::converted(std::size_t index) { return scratch_.converted[slot(index)]; }

const Vector& Call::floating(std::size_t index) {
  return sized(index, as_floating(*arguments_[index], converted(index)));
}

const Vector& Call::words(std::size_t index) { return sized(index, as_words(*arguments_[index], converted(index))); }

std::pair<const Vector&, const Vector&> Call::alike(std::size_t first, std::size_t second) {
  if (!shape(first).floating && !shape(second).floating) {
    const int scale = std::max(shape(first).scale, shape(second).scale);
    const Vector* a = as_scale(*arguments_[first], scale, converted(first));
    const Vector* b = as_scale(*arguments_[second], scale, converted(second));
    if (a != nullptr && b != nullptr) return {sized(first, *a), sized(second, *b)};
  }
  return {floating(first), floating(second)};
}

void Call::set_null(std::size_t index) {
  if (!out.nullable) std::fill_n(out.valid.write(), size, 1);
  out.nullable = true;
  out.valid.write()[index] = 0;
}

void Call::set_fault(std::size_t index, const char* reason) {
  if (out.is_null(index)) return;
  set_null(index);
  faults_.resize(rows_);
  const std::size_t begin = !out.in_runs ? index : index == 0 ? 0 : out.ends[index - 1];
  const std::size_t end = out.in_runs ? out.ends[index] : index + 1;
  std::fill(faults_.data() + begin, faults_.data() + end, reason);
}

void Call::give_texts(const std::function<std::string(std::size_t index)>& make) {
  std::size_t& made = scratch_.made_text_bytes;
  made -= std::exchange(texts_, {}).bytes.size();
  for (std::size_t i = 0; i < out.size; ++i) {
    const std::string text = out.is_null(i) || made > kMaxMadeTextBytes ? std::string() : make(i);
    texts_.push_back(text);
    made += text.size();
    if (made > kMaxMadeTextBytes) set_fault(i, "a function makes too much text: over 4 MB of 1,024 rows");
  }
  for (std::size_t i = 0; i < out.size; ++i) out.texts.write()[i] = texts_[i];
}

std::span<const Function> functions() {
  static const auto table = joined_tables({arithmetic_functions, cast_functions, logic_functions, math_functions,
                                           text_functions, time_functions, time_conversion_functions});
  return table;
}

}  // namespace gridfold::engine
