/* Decodes a batch of plain PNGs, of any sizes and layouts, from their zlib streams to pixels.
 *
 * The streams are not trusted. A file is accepted only if zlib would accept its stream, and that
 * holds exactly the image. The rest are declined, for the CPU to judge, and touch nothing but their
 * own buffers. */
#pragma once

#include "kernels/common/codec.h"
#include "kernels/png/filter.h"

/* The scratch starts with the inflated rows. After them, inflate has a 16-bit mark for each byte of
 * this much output at a time. */
enum { INFLATE_TILE_BYTES = 96 << 10, INFLATE_MARKS_ALIGNMENT = 64 };

SHARED_FN int64_t inflate_marks_offset(int64_t filtered_size) {
    return round_up(filtered_size, INFLATE_MARKS_ALIGNMENT);
}

SHARED_FN int64_t png_decode_scratch_size(struct shape shape) {
    const int64_t size = png_filtered_size(shape);
    return inflate_marks_offset(size) + min64(size, INFLATE_TILE_BYTES) * (int64_t)sizeof(uint16_t);
}

/* One block decodes a whole file, and must finish long before a desktop's watchdog stops it. These
 * limits also keep every position of a bit or a byte within 31 bits. */
SHARED_FN bool png_decode_takes(struct shape shape, size_t stream_size) {
    return stream_size <= 128 << 20 && png_filtered_size(shape) <= 256 << 20 &&
           shape.width + shape.height <= 1 << 17;
}

/* The two stages, in order. */
C_LINKAGE decode_launcher launch_png_inflate, launch_png_unfilter;
