/* For the CPU's inner loops, which are plain C written for the compiler to vectorise. */
#pragma once

/* Compiles a function for AVX-512, for AVX2 with FMA and for any x86-64; the loader picks one.
 * ThreadSanitizer crashes in that choice, and Clang before 17 does not know these names. */
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__) && !defined(__clang__)
#define VECTORISED __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define VECTORISED
#endif

/* A loop written once and specialised by the constant arguments of each call. */
#define SPECIALISED static inline __attribute__((always_inline))

/* For a vectorised function whose sums are a small array that is to stay in registers. GCC would
 * put it in memory, by fusing two turns of the loop around it, and by copying it with memcpy. */
#ifdef __clang__
#define REGISTER_TILED VECTORISED
#else
#define REGISTER_TILED                                                                             \
    VECTORISED                                                                                     \
    __attribute__((optimize("no-loop-unroll-and-jam", "no-tree-loop-distribute-patterns")))
#endif
