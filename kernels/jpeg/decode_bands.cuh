// Gathers a block's coefficients from the scans of a progressive JPEG.
#pragma once

#include "kernels/jpeg/decode_bands.h"
#include "kernels/jpeg/decode_file.cuh"

namespace jpeg_decoder {

class Progression {
  public:
    DEVICE_FN explicit Progression(const File &file)
        : frame(file.frame), staged(file.data), layout(jpeg_lay_out_progressive(&file.frame)) {
    }

    // `number` counts the blocks of all components.
    DEVICE_FN int dc(uint32_t number) const {
        return reinterpret_cast<const int16_t *>(staged + layout.dc)[number];
    }

    // coefficient(zigzag index) is a reference, to zero at first.
    template <typename Coefficient>
    DEVICE_FN void read_ac(uint32_t component, uint32_t x, uint32_t y,
                           Coefficient coefficient) const {
        const auto &bands = *reinterpret_cast<const jpeg_bands *>(staged);
        const auto *starts = reinterpret_cast<const uint32_t *>(staged + layout.starts);
        for (uint32_t i = 0; i < min(bands.count, uint32_t{JPEG_MAX_BANDS}); i++) {
            const jpeg_band &band = bands.list[i];
            if (band.component != component || x >= band.blocks_across || y >= band.blocks_down)
                continue;
            const uint32_t place = band.first_start + y * band.blocks_across + x;
            read_band(band, starts[min(place, jpeg_most_starts(&frame) - 1)], coefficient);
        }
    }

  private:
    DEVICE_FN uint32_t window(uint32_t bit) const {
        constexpr uint32_t REVERSED = 0x0123;
        const uint32_t *words = reinterpret_cast<const uint32_t *>(staged + layout.data) +
                                min(bit / 8, frame.progressive_size) / 4;
        return __funnelshift_l(__byte_perm(words[1], 0, REVERSED),
                               __byte_perm(words[0], 0, REVERSED), bit);
    }

    // A coefficient that is nonzero already gets one more bit, and runs of zeros do not count it.
    // A first scan is the case in which there is none.
    template <typename Coefficient>
    DEVICE_FN void read_band(const jpeg_band &band, uint32_t start, Coefficient coefficient) const {
        constexpr int NEVER = JPEG_BLOCK_SIZE;
        const int last = band.last % JPEG_BLOCK_SIZE, unit = 1 << band.shift % JPEG_MAX_AC_BITS;
        uint32_t bit = start & ~JPEG_EMPTY_BLOCK;
        int value = 0, zeros_to_value = start & JPEG_EMPTY_BLOCK ? NEVER : 0;
        for (int k = band.first; k <= last; k++) {
            if (zeros_to_value == 0) {
                const uint32_t bits = window(bit);
                const jpeg_scan_symbol symbol = jpeg_find_scan_symbol(&band.code, bits);
                bit += symbol.bits;
                value = jpeg_value(__funnelshift_l(bits, 0, symbol.bits), symbol.extra_bits);
                zeros_to_value = symbol.advance ? symbol.advance : NEVER;
            }
            if (coefficient(k) != 0)
                coefficient(k) +=
                    static_cast<int>(window(bit++) >> 31) * (coefficient(k) > 0 ? unit : -unit);
            else if (--zeros_to_value == 0)
                coefficient(k) = value * unit;
        }
    }

    const jpeg_frame &frame;
    const uint8_t *staged;
    jpeg_progressive_layout layout;
};

} // namespace jpeg_decoder
