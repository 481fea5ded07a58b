// One source for vector code: plain loops and the compiler's vector types, which become NEON or SSE as they stand.
#pragma once

// Marks a hot loop. Debian's x86 baseline has no 64-bit vector comparison, so there GCC also builds it for AVX2 and
// AVX-512, and the loader picks. Clang cannot do that for templates, nor ThreadSanitizer at all.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define GRIDFOLD_KERNEL __attribute__((target_clones("default", "arch=x86-64-v3", "arch=x86-64-v4")))
#else
#define GRIDFOLD_KERNEL
#endif
