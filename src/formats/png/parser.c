#include "formats/png/parser.h"

#include "formats/png/ancillary.h"
#include "formats/png/chunk.h"
#include "formats/refusals.h"

/* DEFLATE spends at least two bits on a match, which is at most 258 bytes. */
enum { MAX_DEFLATE_RATIO = 1032 };

/* Either half is enough, so that the damage that the signature exists to show gets named. */
bool has_png_signature(struct bytes start) {
    return starts_with(bytes_after(start, 1), LITERAL_BYTES("PNG\r")) ||
           starts_with(start, LITERAL_BYTES("\x89PNG")) ||
           starts_with(bytes_after(start, 4), LITERAL_BYTES("\r\n\x1a\n\0\0\0\x0dIHDR"));
}

static bool is_valid_depth(int colour_type, int depth) {
    const bool few_bits = depth == 1 || depth == 2 || depth == 4;
    if (colour_type == INDEXED)
        return few_bits || depth == 8;
    return (colour_type & ~(USES_COLOUR | USES_ALPHA)) == 0 &&
           (depth == 8 || depth == 16 || (few_bits && colour_type == 0));
}

static bool read_header(struct png_file *png, const struct png_chunk *chunk, cuimg_error *error) {
    if (chunk_is(chunk, "CgBI"))
        return fail(error, CUIMG_ERROR_UNSUPPORTED,
                    "cuimg cannot read Apple's CgBI variant of PNG");
    if (!chunk_is(chunk, "IHDR"))
        return fail(error, CUIMG_ERROR_CORRUPT, "the first chunk is %s, not IHDR", chunk->type);
    if (!check_chunk_crc(chunk, error))
        return false;
    const uint8_t *fields = chunk->data.data;
    if (chunk->data.size != IHDR_BYTES || fields[IHDR_COMPRESSION] != 0 ||
        fields[IHDR_FILTERING] != 0 || fields[IHDR_INTERLACING] > 1)
        return refuse_chunk(chunk, error);
    const int colour_type = fields[IHDR_COLOUR_TYPE];
    png->width = load_big_endian(fields + IHDR_WIDTH, 4);
    png->height = load_big_endian(fields + IHDR_HEIGHT, 4);
    png->depth = fields[IHDR_DEPTH];
    png->indexed = colour_type == INDEXED;
    png->interlaced = fields[IHDR_INTERLACING];
    png->channels =
        (colour_type & USES_COLOUR && !png->indexed ? 3 : 1) + (colour_type & USES_ALPHA ? 1 : 0);
    return is_valid_depth(colour_type, png->depth) ||
           fail(error, CUIMG_ERROR_CORRUPT, "PNG has no colour type %d of bit depth %d",
                colour_type, png->depth);
}

static bool read_palette(struct palette *palette, const struct png_chunk *chunk,
                         cuimg_error *error) {
    const size_t count = chunk->data.size / 3;
    if (palette->count > 0 || count == 0 || count > MAX_PALETTE_COLOURS || chunk->data.size % 3)
        return refuse_chunk(chunk, error);
    palette->count = (int)count;
    for (size_t i = 0; i < count; i++)
        memcpy(palette->rgba[i], chunk->data.data + 3 * i, 3);
    return true;
}

static bool read_transparency(struct png_file *png, const struct png_chunk *chunk,
                              cuimg_error *error) {
    if (png->indexed) {
        png->palette.alpha_count = (int)min64((int64_t)chunk->data.size, MAX_PALETTE_COLOURS);
        for (int i = 0; i < png->palette.alpha_count; i++)
            png->palette.rgba[i][3] = chunk->data.data[i];
    } else if (!has_alpha(png->channels)) {
        if (chunk->data.size != (size_t)png->channels * sizeof *png->key)
            return refuse_chunk(chunk, error);
        png->has_key = true;
        for (int64_t c = 0; c < png->channels; c++)
            png->key[c] =
                (uint16_t)(load_big_endian(chunk->data.data + 2 * c, 2) & ((1U << png->depth) - 1));
    }
    return true;
}

static bool add_pixel_chunk(struct png_file *png, const struct png_chunk *chunk,
                            cuimg_error *error) {
    struct bytes *run = &png->pixel_chunks;
    if (run->size == 0)
        run->data = chunk->whole.data;
    if (run->data + run->size != chunk->whole.data)
        return fail(error, CUIMG_ERROR_CORRUPT, "the IDAT chunks do not follow each other");
    run->size += chunk->whole.size;
    png->stream_size += chunk->data.size;
    return true;
}

/* A capital marks a chunk that no decoder may pass over. */
static bool is_critical(const struct png_chunk *chunk) {
    return chunk->type[0] <= 'Z' && !chunk_is(chunk, "IEND");
}

/* Whether the chunk has this type, or had it until the damage fell on its type. */
static bool was_written_as(const struct png_chunk *chunk, const char *type) {
    return chunk_is(chunk, type) || chunk_crc(type, chunk->data) == stored_crc(chunk);
}

static bool pass_over_damaged(const struct png_chunk *chunk, cuimg_warnings *warnings) {
    if (is_critical(chunk) || was_written_as(chunk, "tRNS") || was_written_as(chunk, "acTL"))
        return false;
    warning_add(warnings, "damaged chunk", "the %s chunk fails its CRC checksum, and is left out",
                chunk->type);
    return true;
}

static bool read_chunk(struct png_file *png, struct metadata *metadata,
                       const struct png_chunk *chunk, const struct read_options *options,
                       cuimg_error *error) {
    const bool after_pixels = png->pixel_chunks.size > 0;
    if (chunk_is(chunk, "IDAT"))
        return add_pixel_chunk(png, chunk, error);
    if (!check_chunk_crc(chunk, error))
        return pass_over_damaged(chunk, options->warnings);
    if (chunk_is(chunk, "PLTE"))
        return !png->indexed || read_palette(&png->palette, chunk, error);
    if (chunk_is(chunk, "tRNS"))
        return read_transparency(png, chunk, error);
    if (chunk_is(chunk, "acTL") && after_pixels)
        warning_add(options->warnings, "misplaced chunk",
                    "an acTL chunk after the pixels does not make an animation, and is left out");
    else if (chunk_is(chunk, "acTL") && !options->first_frame)
        return fail_with_remedy(error, CUIMG_REMEDY_FIRST_FRAME, CUIMG_ERROR_UNSUPPORTED,
                                "this PNG is animated");
    if (is_critical(chunk))
        return fail(error, CUIMG_ERROR_CORRUPT, "unexpected critical chunk %s", chunk->type);
    return read_ancillary_chunk(metadata, chunk, after_pixels, options->warnings, error);
}

static bool check_stream_size(const struct png_file *png, size_t size, cuimg_error *error) {
    const struct shape shape = {.width = png->width, .height = png->height};
    return check_not_truncated(shape, png->height * scanline_bytes(png) / MAX_DEFLATE_RATIO, size,
                               error);
}

static bool finish(struct png_file *png, cuimg_error *error) {
    struct palette *palette = &png->palette;
    if (png->pixel_chunks.size == 0)
        return fail(error, CUIMG_ERROR_CORRUPT, "the file has no IDAT chunk");
    if (png->indexed && palette->count == 0)
        return fail(error, CUIMG_ERROR_CORRUPT, "the file has indices but no PLTE chunk");
    palette->alpha_count = (int)min64(palette->alpha_count, palette->count);
    for (int i = palette->alpha_count; i < MAX_PALETTE_COLOURS; i++)
        palette->rgba[i][3] = UINT8_MAX;
    return check_stream_size(png, png->stream_size, error);
}

bool parse_png_header(struct png_file *png, const struct input *input, uint64_t max_pixels,
                      cuimg_error *error) {
    *png = (struct png_file){0};
    struct bytes start = input->loaded;
    if (!take_prefix(&start, LITERAL_BYTES(PNG_SIGNATURE)))
        return fail(error, CUIMG_ERROR_CORRUPT,
                    starts_with(LITERAL_BYTES(PNG_SIGNATURE), start)
                        ? "truncated: the file ends within the PNG signature"
                        : "the PNG signature is damaged, as by a transfer in text mode");
    struct png_chunk chunk;
    return take_chunk(&start, &chunk, error) && read_header(png, &chunk, error) &&
           check_dimensions(png->width, png->height, max_pixels, error) &&
           check_stream_size(png, input->size - PNG_HEADER_BYTES, error);
}

/* For a `rest` that is no chunk. The Adler-32 will show whether the pixels before it are whole. */
static bool may_end_here(const struct png_file *png, struct bytes rest) {
    return png->pixel_chunks.size > 0 &&
           !starts_with(bytes_after(rest, CHUNK_FIELD_BYTES), LITERAL_BYTES("IDAT"));
}

bool parse_png_chunks(struct png_file *png, struct metadata *metadata, struct bytes file,
                      const struct read_options *options, cuimg_error *error) {
    png->header = file.data;
    struct bytes rest = bytes_after(file, PNG_HEADER_BYTES);
    struct png_chunk chunk = {0};
    while (!chunk_is(&chunk, "IEND")) {
        if (!take_chunk(&rest, &chunk, error)) {
            if (!may_end_here(png, rest))
                return false;
            warning_add(options->warnings, "no end marker", "the PNG has no IEND chunk");
            break;
        }
        if (!read_chunk(png, metadata, &chunk, options, error))
            return false;
    }
    metadata->width = png->width;
    metadata->height = png->height;
    return finish(png, error) && metadata_finish(metadata, options->warnings, error);
}
