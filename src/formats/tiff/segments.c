#include "formats/tiff/segments.h"

#include <string.h>

#include "formats/tiff/predictor.h"

/* The last strip may be padded to RowsPerStrip, even where that is more than the picture has. */
enum { ORDINARY_PADDING = 16 << 20 };

struct segment_part {
    int64_t segment;
    struct row_range rows;
    uint8_t *to;
    int64_t size;
};

bool decodes_in_parts(const struct tiff_storage *storage) {
    return !storage->tiled && !is_subsampled(storage) && storage->compression != COMPRESSION_JBIG;
}

uint64_t segment_decoder_bytes(const struct tiff_storage *storage) {
    if (storage->compression == COMPRESSION_NONE)
        return 0;
    if (storage->compression == COMPRESSION_ADOBE_DEFLATE)
        return sizeof(struct segment_inflater) + (uint64_t)storage->line_bytes;
    return storage->largest_size + 2 * sizeof(uint64_t) * (uint64_t)segment_count(storage);
}

static bool is_whole(const struct tiff_storage *storage, const struct segment_part *part) {
    return row_count(part->rows) == segment_rows(storage, part->segment);
}

static bool is_last_strip(const struct tiff_storage *storage, int64_t segment) {
    return !storage->tiled && (segment + 1) % storage->down == 0;
}

static bool open_libtiff(struct segment_decoder *decoder, cuimg_error *error) {
    struct libtiff *libtiff = &decoder->libtiff;
    if (!libtiff_open(libtiff, decoder->page, error))
        return false;
    TIFF *tiff = libtiff_begin(libtiff);
    return libtiff_end(libtiff,
                       !decoder->storage->jpeg_converts ||
                           TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB),
                       error);
}

static bool read_scanlines(TIFF *tiff, const struct tiff_storage *storage,
                           const struct segment_part *part) {
    const int64_t top = part->segment % storage->down * storage->segment_height;
    const uint16_t plane = (uint16_t)(part->segment / storage->down);
    bool ok = TIFFScanlineSize(tiff) == storage->line_bytes;
    for (int64_t y = 0; ok && y < row_count(part->rows); y++)
        ok = TIFFReadScanline(tiff, part->to + y * storage->line_bytes,
                              (uint32_t)(top + part->rows.first + y), plane) == 1;
    return ok;
}

static bool decode_by_libtiff(struct segment_decoder *decoder, const struct segment_part *part,
                              cuimg_error *error) {
    const struct tiff_storage *storage = decoder->storage;
    const uint32_t segment = (uint32_t)part->segment;
    if (!decoder->libtiff.tiff && !open_libtiff(decoder, error))
        return false;
    /* Not every codec reports the rows that it leaves out. */
    memset(part->to, 0, (size_t)part->size);
    TIFF *tiff = libtiff_begin(&decoder->libtiff);
    const bool ok = !is_whole(storage, part) ? read_scanlines(tiff, storage, part)
                    : storage->tiled
                        ? TIFFReadEncodedTile(tiff, segment, part->to, part->size) == part->size
                        : TIFFReadEncodedStrip(tiff, segment, part->to, part->size) == part->size;
    return libtiff_end(&decoder->libtiff, ok, error);
}

static bool restore_lines(struct segment_decoder *decoder, const struct segment_part *part,
                          cuimg_error *error) {
    const struct tiff_storage *storage = decoder->storage;
    if (storage->predictor == PREDICTOR_FLOATINGPOINT &&
        !buffer_reserve(&decoder->line, (size_t)storage->line_bytes, error))
        return false;
    for (int64_t done = 0; done < part->size; done += storage->line_bytes)
        restore_line(storage, part->to + done, decoder->line.data);
    return true;
}

static bool read_stored(const struct segment_decoder *decoder, uint64_t offset, uint8_t *to,
                        size_t size, cuimg_error *error) {
    if (!input_read_at(&decoder->page->file->input, offset, to, size, error))
        return false;
    if (decoder->storage->reversed_bits)
        TIFFReverseBits(to, (tmsize_t)size);
    return true;
}

static bool decode_plain(struct segment_decoder *decoder, const struct segment_part *part,
                         cuimg_error *error) {
    const struct tiff_storage *storage = decoder->storage;
    const uint64_t skipped = (uint64_t)decoded_bytes(storage, part->rows.first);
    return read_stored(decoder, storage->offsets[part->segment] + skipped, part->to,
                       (size_t)part->size, error) &&
           restore_lines(decoder, part, error);
}

static bool decode_lzw(struct segment_decoder *decoder, const struct segment_part *part,
                       cuimg_error *error) {
    const struct tiff_storage *storage = decoder->storage;
    struct buffer *input = &decoder->input;
    const size_t size = storage->sizes[part->segment];
    if (!decoder->lzw)
        decoder->lzw = allocate(1, sizeof *decoder->lzw, error);
    if (!decoder->lzw || !buffer_reserve(input, size + LZW_MARGIN, error) ||
        !read_stored(decoder, storage->offsets[part->segment], input->data, size, error))
        return false;
    const struct bytes codes = {input->data, size};
    if (is_old_lzw(codes))
        return decode_by_libtiff(decoder, part, error);
    const enum lzw_end end = lzw_decode(decoder->lzw, codes, part->to, (size_t)part->size);
    if (end == LZW_WHOLE || (end == LZW_LONG && is_last_strip(storage, part->segment)))
        return restore_lines(decoder, part, error);
    return fail(error, CUIMG_ERROR_CORRUPT, "the TIFF is damaged: its LZW data %s",
                end == LZW_SHORT  ? "holds too few pixels"
                : end == LZW_LONG ? "holds too many pixels"
                                  : "has an invalid code");
}

static bool decode_deflate(struct segment_decoder *decoder, const struct segment_part *part,
                           cuimg_error *error) {
    const struct tiff_storage *storage = decoder->storage;
    if (!decoder->inflater)
        decoder->inflater = allocate(1, sizeof *decoder->inflater, error);
    if (!decoder->inflater)
        return false;
    if (part->rows.first == 0)
        inflate_begin(decoder->inflater, decoder->page->file, storage, part->segment);
    const int64_t padding = is_last_strip(storage, part->segment)
                                ? decoded_bytes(storage, storage->segment_height) + ORDINARY_PADDING
                                : 0;
    if (inflate_part(decoder->inflater, part->to, part->size, error) &&
        (part->rows.end < segment_rows(storage, part->segment) ||
         inflate_end(decoder->inflater, padding, error)))
        return restore_lines(decoder, part, error);
    if (error->status == CUIMG_ERROR_CORRUPT)
        error_prefix(error, "the TIFF is damaged");
    return false;
}

bool decode_segment(struct segment_decoder *decoder, int64_t segment, struct row_range rows,
                    uint8_t *to, cuimg_error *error) {
    const struct tiff_storage *storage = decoder->storage;
    const struct segment_part part = {segment, rows, to, decoded_bytes(storage, row_count(rows))};
    /* libtiff has its own idea of what a predictor means among blocks. */
    if (is_subsampled(storage) && storage->predictor != PREDICTOR_NONE)
        return decode_by_libtiff(decoder, &part, error);
    if (storage->compression == COMPRESSION_NONE)
        return decode_plain(decoder, &part, error);
    if (storage->compression == COMPRESSION_ADOBE_DEFLATE)
        return decode_deflate(decoder, &part, error);
    if (storage->compression == COMPRESSION_LZW && is_whole(storage, &part))
        return decode_lzw(decoder, &part, error);
    return decode_by_libtiff(decoder, &part, error);
}

void segment_decoder_free(struct segment_decoder *decoder) {
    libtiff_close(&decoder->libtiff);
    buffer_free(&decoder->input);
    buffer_free(&decoder->line);
    free(decoder->lzw);
    free(decoder->inflater);
}
