#include "formats/inflater.h"

#include "formats/bytes.h"
#include "kernels/common/arithmetic.h"
#include "kernels/png/deflate.h"

/* So that the checksum finds the bytes in the cache. */
enum { MOST_AT_ONCE = 1 << 20 };

/* ISA-L is given raw DEFLATE: on aarch64, before version 2.32, its zlib mode finds a wrong checksum
 * in some valid streams. */
void inflater_start(struct inflater *inflater, inflater_source *source) {
    inflater->source = source;
    inflater->given = 0;
    inflater->adler = 1;
    isal_inflate_init(&inflater->state);
}

static bool refill(struct inflater *inflater, cuimg_error *error) {
    struct bytes next;
    if (!inflater->source(inflater, &next, error))
        return false;
    const size_t header_left = (size_t)max64(ZLIB_HEADER_BYTES - (int64_t)inflater->given, 0);
    inflater->given += next.size;
    next = bytes_after(next, header_left);
    inflater->state.next_in = (uint8_t *)next.data;
    inflater->state.avail_in = (uint32_t)next.size;
    return true;
}

static const char *describe(int status) {
    switch (status) {
    case ISAL_INVALID_BLOCK:
        return "has a corrupt block header";
    case ISAL_INVALID_LOOKBACK:
        return "refers to bytes before its start";
    default:
        return "has a corrupt code";
    }
}

bool inflater_read(struct inflater *inflater, uint8_t *to, size_t size, size_t *made,
                   cuimg_error *error) {
    struct inflate_state *state = &inflater->state;
    *made = 0;
    if (inflater->given == 0 && !refill(inflater, error))
        return false;
    while (*made < size && !inflater_is_finished(inflater)) {
        state->next_out = to + *made;
        state->avail_out = (uint32_t)min64((int64_t)(size - *made), MOST_AT_ONCE);
        const int status = isal_inflate(state);
        if (status != ISAL_DECOMP_OK)
            return fail(error, CUIMG_ERROR_CORRUPT, "the compressed data %s", describe(status));
        const size_t count = (size_t)(state->next_out - to) - *made;
        inflater->adler = isal_adler32(inflater->adler, to + *made, count);
        *made += count;
        const bool starved = state->avail_out > 0 && state->avail_in == 0;
        if (starved && !inflater_is_finished(inflater) && !refill(inflater, error))
            return false;
    }
    return true;
}

uint64_t inflater_trailer_offset(const struct inflater *inflater) {
    const struct inflate_state *state = &inflater->state;
    return inflater->given - state->avail_in - (uint64_t)state->read_in_length / 8;
}

bool check_adler(uint32_t stored, uint32_t computed, cuimg_error *error) {
    return stored == computed ||
           fail(error, CUIMG_ERROR_CORRUPT, "the compressed data fails its checksum");
}

bool refuse_cut_stream(cuimg_error *error) {
    return fail(error, CUIMG_ERROR_CORRUPT, "truncated: the compressed data ends too soon");
}
