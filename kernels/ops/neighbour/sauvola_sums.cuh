// What Sauvola's two passes share. Only the first sum of a sliding window costs as much as the
// window is wide. So in both the runs grow with the window, and many warps share each run, so that
// long ones still leave the device enough to do.
#pragma once

#include "kernels/common/launch.cuh"
#include "kernels/ops/neighbour/sauvola.h"

// Differences wrap around, and come right again when they are added to a window's sums.
struct Sums {
    uint64_t samples, squares;

    static DEVICE_FN Sums of(uint32_t sample) {
        return {sample, sample * sample};
    }

    DEVICE_FN void add(Sums other, uint32_t times = 1) {
        samples += other.samples * times;
        squares += other.squares * times;
    }

    DEVICE_FN Sums minus(Sums other) const {
        return {samples - other.samples, squares - other.squares};
    }
};

// A column's sums leave room for the pixel itself.
template <typename Sample>
struct Column;

template <>
struct alignas(8) Column<uint8_t> {
    uint32_t squares, samples_and_pixel;

    static DEVICE_FN Column of(Sums sums, uint32_t pixel) {
        return {uint32_t(sums.squares), uint32_t(sums.samples) << 8 | pixel};
    }

    DEVICE_FN Sums sums() const {
        return {samples_and_pixel >> 8, squares};
    }

    DEVICE_FN uint32_t pixel() const {
        return samples_and_pixel & UINT8_MAX;
    }
};

template <>
struct Column<uint16_t> {
    uint32_t samples, squares_low, squares_high_and_pixel;

    static DEVICE_FN Column of(Sums sums, uint32_t pixel) {
        return {uint32_t(sums.samples), uint32_t(sums.squares),
                uint32_t(sums.squares >> 32) << 16 | pixel};
    }

    DEVICE_FN Sums sums() const {
        return {samples, uint64_t(squares_high_and_pixel >> 16) << 32 | squares_low};
    }

    DEVICE_FN uint32_t pixel() const {
        return squares_high_and_pixel & UINT16_MAX;
    }
};

static_assert(sizeof(Column<uint8_t>) == SAUVOLA_NARROW_WORDS * sizeof(uint32_t));
static_assert(sizeof(Column<uint16_t>) == SAUVOLA_WIDE_WORDS * sizeof(uint32_t));
