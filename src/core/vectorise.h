/* For the CPU's inner loops, which are plain C written for the compiler to vectorise. */
#pragma once

/* VECTORISED compiles a function for AVX-512, for AVX2 and for any x86-64; the loader picks one.
 * A loop with fma() in it takes VECTORISED_FMA, since GCC 11 and Clang can ask for only one feature
 * in each clone. Clang 14 also needs the function to be static, and its name to be unique in the
 * program. Sanitizers are not yet running when the loader picks. */
#define CLONES(...) __attribute__((target_clones(__VA_ARGS__, "default")))
#ifdef __clang__
#define NO_CLONES (__has_feature(address_sanitizer) || __has_feature(thread_sanitizer))
#elif defined(__SANITIZE_THREAD__)
#define NO_CLONES 1
#else
#define NO_CLONES 0
#endif

#if !defined(__x86_64__) || NO_CLONES
#define VECTORISED
#define VECTORISED_FMA
#elif defined(__clang__)
#define VECTORISED CLONES("avx512bw", "avx2")
#define VECTORISED_FMA CLONES("avx512bw", "fma")
#elif __GNUC__ < 12
#define VECTORISED CLONES("avx2")
#define VECTORISED_FMA CLONES("avx512f", "fma")
#else
#define VECTORISED CLONES("arch=x86-64-v4", "arch=x86-64-v3")
#define VECTORISED_FMA VECTORISED
#endif

/* A loop written once and specialised by the constant arguments of each call. */
#define SPECIALISED static inline __attribute__((always_inline))

/* UNROLL_VECTORS has GCC unroll a loop once it is vectorised; Clang would do it before, and then
 * not vectorise. UNROLL_FULLY is for at most 64 iterations, whose number is known once inlined. */
#define PRAGMA(text) _Pragma(#text)
#ifdef __clang__
#define UNROLL_VECTORS(count)
#define UNROLL_FULLY PRAGMA(clang loop unroll(full))
#else
#define UNROLL_VECTORS(count) PRAGMA(GCC unroll count)
#define UNROLL_FULLY PRAGMA(GCC unroll 64)
#endif

/* For a vectorised function whose sums are a small array that is to stay in registers. GCC would
 * put it in memory, by fusing two iterations of the loop around it, and by copying it with memcpy.
 */
#ifdef __clang__
#define REGISTER_TILED
#else
#define REGISTER_TILED                                                                             \
    __attribute__((optimize("no-loop-unroll-and-jam", "no-tree-loop-distribute-patterns")))
#endif
