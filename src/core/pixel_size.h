/* For loops that move whole pixels, which are fast only where a pixel's size is a constant. */
#pragma once

#include <stddef.h>

/* An RGB pixel moves quickest with one sample more, which the next pixel then overwrites. */
static inline size_t bytes_with_spill(int size) {
    return (size_t)(size == 3 || size == 6 ? size / 3 * 4 : size);
}

/* Calls a SPECIALISED `function` with `size` as a constant, and then the other arguments. */
/* clang-format off */
#define WITH_PIXEL_SIZE(size, function, ...)                                                       \
    switch (size) {                                                                                \
    case 1: function(1, __VA_ARGS__); break;                                                       \
    case 2: function(2, __VA_ARGS__); break;                                                       \
    case 3: function(3, __VA_ARGS__); break;                                                       \
    case 4: function(4, __VA_ARGS__); break;                                                       \
    case 6: function(6, __VA_ARGS__); break;                                                       \
    case 8: function(8, __VA_ARGS__); break;                                                       \
    case 12: function(12, __VA_ARGS__); break;                                                     \
    default: function(16, __VA_ARGS__); break;                                                     \
    }
/* clang-format on */
