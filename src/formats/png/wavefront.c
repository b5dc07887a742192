#include "formats/png/wavefront.h"

#ifdef __SSE2__

#include <emmintrin.h>

#include "core/vectorise.h"
#include "kernels/png/filter.h"

enum { LANES = sizeof(__m128i), MAX_STEP = 8 };
_Static_assert((int)LANES == (int)WAVEFRONT_ROWS, "a lane holds a row");

/* Sub and Up are Paeth with the other neighbours at zero, and None with all three. */
struct lane_masks {
    __m128i left, above, corner, average;
};

/* In bytes, as their sum would not fit. With the corner between the other two, `low` under it and
 * `high` over it, their distances from the estimate are `high` and `low`, and the corner's is the
 * difference. So a neighbour wins if the other is at most half as far from the corner. With the
 * corner outside, one of the two saturates to zero, and the same rule holds. */
SPECIALISED __m128i paeth_lanes(__m128i left, __m128i above, __m128i corner) {
    const __m128i zero = _mm_setzero_si128();
    const __m128i low = _mm_subs_epu8(corner, _mm_min_epu8(left, above));
    const __m128i high = _mm_subs_epu8(_mm_max_epu8(left, above), corner);
    const __m128i take_high = _mm_cmpeq_epi8(_mm_subs_epu8(low, _mm_subs_epu8(high, low)), zero);
    const __m128i take_low = _mm_cmpeq_epi8(_mm_subs_epu8(high, _mm_subs_epu8(low, high)), zero);
    return _mm_sub_epi8(_mm_add_epi8(corner, take_high & high), take_low & low);
}

SPECIALISED __m128i predict(const struct lane_masks *masks, __m128i left, __m128i above,
                            __m128i corner) {
    /* The instruction rounds up, which for the complements is down. */
    const __m128i average = ~_mm_avg_epu8(~left, ~above);
    return paeth_lanes(left & masks->left, above & masks->above, corner & masks->corner) |
           (average & masks->average);
}

SPECIALISED void transpose(__m128i tile[LANES]) {
    UNROLLED
    for (int round = 1; round < LANES; round *= 2) {
        __m128i mixed[LANES];
        UNROLLED
        for (int64_t i = 0; i < LANES / 2; i++) {
            mixed[2 * i] = _mm_unpacklo_epi8(tile[i], tile[i + LANES / 2]);
            mixed[2 * i + 1] = _mm_unpackhi_epi8(tile[i], tile[i + LANES / 2]);
        }
        UNROLLED
        for (int i = 0; i < LANES; i++)
            tile[i] = mixed[i];
    }
}

static __m128i gather(const uint8_t *first, int64_t stride) {
    uint8_t lanes[LANES];
    for (int r = 0; r < LANES; r++)
        lanes[r] = first[r * stride];
    return _mm_loadu_si128((const __m128i *)lanes);
}

static struct lane_masks find_masks(const uint8_t *lines, int64_t pitch) {
    const __m128i filters = gather(lines, pitch);
    const __m128i all = _mm_cmpeq_epi8(filters, _mm_set1_epi8(FILTER_PAETH));
    return (struct lane_masks){all | _mm_cmpeq_epi8(filters, _mm_set1_epi8(FILTER_SUB)),
                               all | _mm_cmpeq_epi8(filters, _mm_set1_epi8(FILTER_UP)), all,
                               _mm_cmpeq_epi8(filters, _mm_set1_epi8(FILTER_AVERAGE))};
}

SPECIALISED void sweep(uint8_t *lines, int64_t pitch, int64_t start, int64_t length, int step) {
    const struct lane_masks masks = find_masks(lines, pitch);
    const int64_t skew = pitch - step;
    uint8_t *front = lines + 1 + start;
    /* For the columns of a tile, after those of the pixel before it. */
    __m128i done[MAX_STEP + LANES], above[MAX_STEP + LANES];
    UNROLLED
    for (int i = 0; i < step; i++) {
        done[i] = gather(front + i - step, skew);
        above[i] = gather(front + i - step - pitch, skew);
    }
    for (const uint8_t *end = front + length; front < end; front += LANES) {
        __m128i *tile = done + step;
        UNROLLED
        for (int r = 0; r < LANES; r++)
            tile[r] = _mm_loadu_si128((const __m128i *)(front + r * skew));
        transpose(tile);
        UNROLLED
        for (int i = 0; i < LANES; i++) {
            /* The row above is a pixel ahead, so its last result is the byte above this one. */
            above[step + i] = _mm_slli_si128(done[i], 1) | _mm_cvtsi32_si128(front[i - pitch]);
            tile[i] = _mm_add_epi8(tile[i], predict(&masks, done[i], above[step + i], above[i]));
        }
        UNROLLED
        for (int i = 0; i < step; i++) {
            done[i] = done[LANES + i];
            above[i] = above[LANES + i];
        }
        transpose(tile);
        UNROLLED
        for (int r = 0; r < LANES; r++)
            _mm_storeu_si128((__m128i *)(front + r * skew), tile[r]);
    }
}

int64_t wavefront_length(int64_t available) {
    return available / LANES * LANES;
}

VECTORISED static void run_wavefront(uint8_t *lines, int64_t pitch, int64_t start, int64_t length,
                                     int step) {
    switch (step) {
    case 1:
        sweep(lines, pitch, start, length, 1);
        break;
    case 2:
        sweep(lines, pitch, start, length, 2);
        break;
    case 3:
        sweep(lines, pitch, start, length, 3);
        break;
    case 4:
        sweep(lines, pitch, start, length, 4);
        break;
    case 6:
        sweep(lines, pitch, start, length, 6);
        break;
    default:
        sweep(lines, pitch, start, length, MAX_STEP);
    }
}

void unfilter_wavefront(uint8_t *lines, int64_t pitch, int64_t start, int64_t length, int step) {
    run_wavefront(lines, pitch, start, length, step);
}

#else

int64_t wavefront_length(int64_t available) {
    return 0;
}

void unfilter_wavefront(uint8_t *lines, int64_t pitch, int64_t start, int64_t length, int step) {
}

#endif
