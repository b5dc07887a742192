#include "formats/tiff/inflate.h"

#include "formats/bytes.h"
#include "kernels/png/deflate.h"

enum { PADDING_AT_ONCE = 4 << 10 };

/* `offset` is within the segment. */
static bool read_input(struct segment_inflater *inflater, uint64_t offset, size_t size,
                       cuimg_error *error) {
    if (size == 0 || offset + size > inflater->size)
        return refuse_cut_stream(error);
    if (!input_read_at(&inflater->file->input, inflater->start + offset, inflater->input, size,
                       error))
        return false;
    if (inflater->reversed_bits)
        TIFFReverseBits(inflater->input, (tmsize_t)size);
    return true;
}

static bool next_piece(struct inflater *base, struct bytes *next, cuimg_error *error) {
    struct segment_inflater *inflater = (struct segment_inflater *)base;
    const int64_t left = (int64_t)(inflater->size - base->given);
    *next = (struct bytes){inflater->input, (size_t)min64(left, INFLATED_INPUT_BYTES)};
    return read_input(inflater, base->given, next->size, error);
}

void inflate_begin(struct segment_inflater *inflater, const struct tiff_file *file,
                   const struct tiff_storage *storage, int64_t segment) {
    inflater->file = file;
    inflater->reversed_bits = storage->reversed_bits;
    inflater->start = storage->offsets[segment];
    inflater->size = storage->sizes[segment];
    inflater_start(&inflater->base, next_piece);
}

bool inflate_part(struct segment_inflater *inflater, uint8_t *to, int64_t size,
                  cuimg_error *error) {
    size_t made;
    return inflater_read(&inflater->base, to, (size_t)size, &made, error) &&
           (made == (size_t)size ||
            fail(error, CUIMG_ERROR_CORRUPT, "the compressed data holds too few pixels"));
}

bool inflate_end(struct segment_inflater *inflater, int64_t padding, cuimg_error *error) {
    struct inflater *base = &inflater->base;
    while (!inflater_is_finished(base)) {
        uint8_t spare[PADDING_AT_ONCE];
        size_t made;
        if (!inflater_read(base, spare, sizeof spare, &made, error))
            return false;
        padding -= (int64_t)made;
        if (padding < 0)
            return fail(error, CUIMG_ERROR_CORRUPT, "the compressed data holds too many pixels");
    }
    return read_input(inflater, inflater_trailer_offset(base), ZLIB_TRAILER_BYTES, error) &&
           check_adler(load_big_endian(inflater->input, ZLIB_TRAILER_BYTES), base->adler, error);
}
