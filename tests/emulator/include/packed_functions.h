// The device's built-in functions on words that hold four bytes or two halves.
#pragma once

#include <stdint.h>
#include <type_traits>

namespace emulator {

template <typename Part>
int part_of(unsigned word, int i) {
    return static_cast<Part>(word >> i * 8 * sizeof(Part));
}

template <typename Part, typename Combine>
unsigned combine_parts(unsigned a, unsigned b, Combine combine) {
    unsigned word = 0;
    for (int i = 0; i < static_cast<int>(4 / sizeof(Part)); i++) {
        const int part = combine(part_of<Part>(a, i), part_of<Part>(b, i));
        word |= unsigned{static_cast<std::make_unsigned_t<Part>>(part)} << i * 8 * sizeof(Part);
    }
    return word;
}

// The parts of `a` times the bytes of `b` from `first` on. The sum wraps.
template <typename Part, typename Byte>
unsigned dot(unsigned a, unsigned b, int first, unsigned sum) {
    for (int i = 0; i < static_cast<int>(4 / sizeof(Part)); i++)
        sum += static_cast<unsigned>(part_of<Part>(a, i) * part_of<Byte>(b, first + i));
    return sum;
}

} // namespace emulator

#define DOT_PRODUCT(name, Unsigned, Signed, first)                                                 \
    inline unsigned name(unsigned a, unsigned b, unsigned sum) {                                   \
        return emulator::dot<Unsigned, uint8_t>(a, b, first, sum);                                 \
    }                                                                                              \
    inline int name(int a, int b, int sum) {                                                       \
        return static_cast<int>(emulator::dot<Signed, int8_t>(a, b, first, sum));                  \
    }
DOT_PRODUCT(__dp4a, uint8_t, int8_t, 0)
DOT_PRODUCT(__dp2a_lo, uint16_t, int16_t, 0)
DOT_PRODUCT(__dp2a_hi, uint16_t, int16_t, 2)
#undef DOT_PRODUCT

// `result` is an expression in the parts x and y.
#define PACKED(name, Part, result)                                                                 \
    inline unsigned name(unsigned a, unsigned b) {                                                 \
        return emulator::combine_parts<Part>(a, b, [](int x, int y) { return (result); });         \
    }
#define UNSIGNED(name, result) PACKED(name##2, uint16_t, result) PACKED(name##4, uint8_t, result)
#define SIGNED(name, result) PACKED(name##2, int16_t, result) PACKED(name##4, int8_t, result)
#define BOTH(name, result) UNSIGNED(name##u, result) SIGNED(name##s, result)

UNSIGNED(__vadd, x + y)
UNSIGNED(__vsub, x - y)
UNSIGNED(__vsubus, x > y ? x - y : 0)
UNSIGNED(__vhaddu, (x + y) / 2)
BOTH(__vmin, x < y ? x : y)
BOTH(__vmax, x > y ? x : y)
BOTH(__vabsdiff, x > y ? x - y : y - x)
UNSIGNED(__vcmpne, -(x != y))
BOTH(__vcmplt, -(x < y))

#undef BOTH
#undef SIGNED
#undef UNSIGNED
#undef PACKED

inline unsigned __vsadu4(unsigned a, unsigned b) {
    return __dp4a(__vabsdiffu4(a, b), 0x01010101U, 0U);
}
