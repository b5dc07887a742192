// The device's built-in functions that involve only the calling thread.
#pragma once

#include <climits>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <type_traits>

#include "packed_functions.h"

template <typename A, typename B>
auto min(A a, B b) {
    using T = decltype(a + b);
    if constexpr (std::is_floating_point_v<T>)
        return fmin(T(a), T(b));
    else
        return T(a) < T(b) ? T(a) : T(b);
}

template <typename A, typename B>
auto max(A a, B b) {
    using T = decltype(a + b);
    if constexpr (std::is_floating_point_v<T>)
        return fmax(T(a), T(b));
    else
        return T(a) > T(b) ? T(a) : T(b);
}

// Memory. A thread is never interrupted, so plain operations are atomic.

template <typename T>
T __ldg(const T *address) {
    return *address;
}

#define ATOMIC(name, result)                                                                       \
    template <typename T>                                                                          \
    T name(T *address, std::common_type_t<T> value) {                                              \
        static_assert(sizeof(T) >= 4 && !std::is_same_v<T, unsigned long>,                         \
                      "CUDA's atomics take int, unsigned and unsigned long long");                 \
        const T old = *address;                                                                    \
        *address = (result);                                                                       \
        return old;                                                                                \
    }
ATOMIC(atomicAdd, old + value)
ATOMIC(atomicMax, max(old, value))
ATOMIC(atomicOr, old | value)
ATOMIC(atomicXor, old ^ value)
ATOMIC(atomicExch, value)
#undef ATOMIC

template <typename T>
T atomicCAS(T *address, std::common_type_t<T> expected, std::common_type_t<T> value) {
    return atomicExch(address, *address == expected ? value : *address);
}

// Bits

inline int __popc(unsigned x) {
    return __builtin_popcount(x);
}

inline int __popcll(unsigned long long x) {
    return __builtin_popcountll(x);
}

inline int __clz(unsigned x) {
    return x ? __builtin_clz(x) : 32;
}

inline int __ffs(unsigned x) {
    return x ? __builtin_ctz(x) + 1 : 0;
}

inline int __ffsll(unsigned long long x) {
    return x ? __builtin_ctzll(x) + 1 : 0;
}

inline unsigned __brev(unsigned x) {
    x = (x & 0x55555555) << 1 | (x >> 1 & 0x55555555);
    x = (x & 0x33333333) << 2 | (x >> 2 & 0x33333333);
    x = (x & 0x0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f);
    return __builtin_bswap32(x);
}

inline unsigned __umulhi(unsigned a, unsigned b) {
    return static_cast<unsigned>(uint64_t{a} * b >> 32);
}

inline unsigned __sad(int a, int b, unsigned sum) {
    return sum + static_cast<unsigned>(llabs(int64_t{a} - b));
}

inline unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
    return static_cast<unsigned>((uint64_t{high} << 32 | low) << min(shift, 32U) >> 32);
}

inline unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
    return static_cast<unsigned>((uint64_t{high} << 32 | low) >> min(shift, 32U));
}

inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
    return __funnelshift_lc(low, high, shift % 32);
}

inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
    return __funnelshift_rc(low, high, shift % 32);
}

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
    const uint64_t bytes = uint64_t{high} << 32 | low;
    const auto pick = [=](int i) {
        return static_cast<unsigned>(bytes >> (selector >> 4 * i & 7) * 8 & 0xff) << 8 * i;
    };
    return pick(0) | pick(1) | pick(2) | pick(3);
}

// Floats

#define REINTERPRET(name, To, From)                                                                \
    inline To name(From from) {                                                                    \
        return __builtin_bit_cast(To, from);                                                       \
    }
REINTERPRET(__float_as_uint, unsigned, float)
REINTERPRET(__uint_as_float, float, unsigned)
#undef REINTERPRET

// The device saturates, and makes zero of a NaN.
#define FLOAT_TO_INTEGERS(mode, round)                                                             \
    inline int __float2int_##mode(float x) {                                                       \
        return isnan(x) ? 0 : static_cast<int>(fmin(fmax(round(double{x}), INT_MIN), INT_MAX));    \
    }                                                                                              \
    inline unsigned __float2uint_##mode(float x) {                                                 \
        return static_cast<unsigned>(fmin(fmax(round(double{x}), 0), UINT_MAX));                   \
    }
FLOAT_TO_INTEGERS(rn, rint)
FLOAT_TO_INTEGERS(rz, trunc)
#undef FLOAT_TO_INTEGERS
