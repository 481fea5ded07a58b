// Copies and weighs the columns that operators hold and hand on.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "agent/columns/append.hpp"

namespace gridfold::engine {

// Those rows of the first `width` columns, in that order.
[[nodiscard]] Batch take_rows(const Batch& batch, std::size_t width, std::span<const std::uint32_t> rows);

template <class T>
[[nodiscard]] std::uint64_t heap_bytes(const std::vector<T>& values) {
  return std::uint64_t{values.capacity()} * sizeof(T);
}
[[nodiscard]] std::uint64_t heap_bytes(const Texts& texts);
[[nodiscard]] std::uint64_t heap_bytes(const Column& column);

}  // namespace gridfold::engine
