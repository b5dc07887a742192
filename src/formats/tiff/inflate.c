#include "formats/tiff/inflate.h"

#include "formats/bytes.h"
#include "kernels/png/deflate.h"

enum { MOST_AT_ONCE = 1 << 20, PADDING_AT_ONCE = 4 << 10 };

#define damaged(error, cause) fail(error, CUIMG_ERROR_CORRUPT, "the TIFF is damaged: " cause)

/* ISA-L is given raw DEFLATE, for the reason in png/inflate.c. */
void inflate_begin(struct segment_inflater *inflater, const struct tiff_file *file,
                   const struct tiff_storage *storage, int64_t segment) {
    inflater->file = file;
    inflater->reversed_bits = storage->reversed_bits;
    inflater->next = storage->offsets[segment] + ZLIB_HEADER_BYTES;
    inflater->end = storage->offsets[segment] + storage->sizes[segment];
    inflater->adler = 1;
    isal_inflate_init(&inflater->state);
}

static bool read_input(struct segment_inflater *inflater, int64_t size, cuimg_error *error) {
    if (size <= 0 || inflater->next + (uint64_t)size > inflater->end)
        return damaged(error, "its Deflate data ends too soon");
    if (!input_read_at(&inflater->file->input, inflater->next, inflater->input, (size_t)size,
                       error))
        return false;
    if (inflater->reversed_bits)
        TIFFReverseBits(inflater->input, size);
    inflater->next += (uint64_t)size;
    inflater->state.next_in = inflater->input;
    inflater->state.avail_in = (uint32_t)size;
    return true;
}

/* Stops short only at the stream's end, and leaves what is not filled in state.avail_out. */
static bool fill(struct segment_inflater *inflater, uint8_t *to, int64_t size, cuimg_error *error) {
    struct inflate_state *state = &inflater->state;
    state->next_out = to;
    state->avail_out = (uint32_t)size;
    for (;;) {
        if (isal_inflate(state) < 0)
            return damaged(error, "its Deflate data is invalid");
        if (state->avail_out == 0 || state->block_state == ISAL_BLOCK_FINISH)
            break;
        const int64_t left = (int64_t)(inflater->end - inflater->next);
        if (state->avail_in == 0 && !read_input(inflater, min64(left, INFLATED_INPUT_BYTES), error))
            return false;
    }
    inflater->adler = isal_adler32(inflater->adler, to, (uint64_t)size - state->avail_out);
    return true;
}

bool inflate_part(struct segment_inflater *inflater, uint8_t *to, int64_t size,
                  cuimg_error *error) {
    for (int64_t done = 0; done < size; done += MOST_AT_ONCE) {
        if (!fill(inflater, to + done, min64(size - done, MOST_AT_ONCE), error))
            return false;
        if (inflater->state.avail_out > 0)
            return damaged(error, "its Deflate data holds too few pixels");
    }
    return true;
}

bool inflate_end(struct segment_inflater *inflater, int64_t padding, cuimg_error *error) {
    const struct inflate_state *state = &inflater->state;
    while (state->block_state != ISAL_BLOCK_FINISH) {
        uint8_t spare[PADDING_AT_ONCE];
        if (!fill(inflater, spare, sizeof spare, error))
            return false;
        padding -= (int64_t)sizeof spare - state->avail_out;
        if (padding < 0)
            return damaged(error, "its Deflate data holds too many pixels");
    }
    inflater->next -= state->avail_in + (uint64_t)state->read_in_length / 8;
    return read_input(inflater, ZLIB_TRAILER_BYTES, error) &&
           (load_big_endian(inflater->input, ZLIB_TRAILER_BYTES) == inflater->adler ||
            damaged(error, "the checksum of its Deflate data is wrong"));
}
