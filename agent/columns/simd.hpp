// One source for vector code: plain loops and the compiler's vector types, which become NEON or SSE as they stand.
#pragma once

#include <cstdint>
#include <cstring>

// Marks a hot loop. Debian's x86 baseline has no 64-bit vector comparison, so there GCC also builds it for AVX2 and
// AVX-512, and the loader picks. Clang cannot do that for templates, nor ThreadSanitizer at all.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define GRIDFOLD_KERNEL __attribute__((target_clones("default", "arch=x86-64-v3", "arch=x86-64-v4")))
#else
#define GRIDFOLD_KERNEL
#endif

namespace gridfold {

// A compiler may not reorder a sum of doubles, so those loops name their lanes. The count is the same on every
// processor, and so is the result.
inline constexpr std::size_t kRealLanes = 4;
using Reals = double __attribute__((vector_size(kRealLanes * sizeof(double))));

// values - pivot in the lanes where `mask` is 1, and 0 where it is 0.
inline void load_masked(const double* values, const std::int64_t* mask, double pivot, Reals& out) {
  using Bits = std::int64_t __attribute__((vector_size(sizeof(Reals))));
  Bits kept;
  std::memcpy(&kept, mask, sizeof kept);
  std::memcpy(&out, values, sizeof out);
  out = reinterpret_cast<Reals>(reinterpret_cast<Bits>(out - pivot) & -kept);
}

}  // namespace gridfold
