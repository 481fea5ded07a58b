// Appends many values to a column at once. Each function asks for the values in order, from 0 to `count`.
#pragma once

#include <cstddef>
#include <type_traits>

#include "agent/columns/append.hpp"

namespace gridfold::engine {

// `value_at` gives doubles or integers, as the column takes.
template <class ValueAt>
void append_numbers(Column& to, std::size_t count, ValueAt value_at) {
  const auto fill = [&](auto& values) {
    values.resize(values.size() + count);
    auto* out = values.data() + values.size() - count;
    for (std::size_t i = 0; i < count; ++i) out[i] = value_at(i);
    if (!to.valid.empty()) to.valid.resize(values.size(), 1);
  };
  if constexpr (std::is_same_v<decltype(value_at(0)), double>) {
    fill(to.reals);
  } else {
    fill(to.integers);
  }
}

// `entry_at` gives places in `entries`. A text is looked at only where the place changes.
template <class Entries, class EntryAt>
void append_texts(Column& to, const Entries& entries, std::size_t count, EntryAt entry_at) {
  to.codes.resize(to.codes.size() + count);
  std::uint32_t* out = to.codes.data() + to.codes.size() - count;
  std::uint32_t code = 0;
  for (std::size_t i = 0, last = SIZE_MAX; i < count; ++i) {
    const auto entry = static_cast<std::size_t>(entry_at(i));
    if (entry != last) code = code_for(to.dictionary, entries[entry]);
    last = entry;
    out[i] = code;
  }
  if (!to.valid.empty()) to.valid.resize(to.codes.size(), 1);
}

// Appends the NULLs itself, and calls `append_known(first, count)` for each stretch between them.
template <class IsNull, class AppendKnown>
void append_stretches(Column& to, std::size_t count, bool nullable, IsNull is_null, AppendKnown append_known) {
  if (!nullable) return append_known(std::size_t{0}, count);
  for (std::size_t first = 0, end = 0; first < count; first = end) {
    const bool null = is_null(first);
    for (++end; end < count && is_null(end) == null;) ++end;
    null ? append_null(to, end - first) : append_known(first, end - first);
  }
}

}  // namespace gridfold::engine
