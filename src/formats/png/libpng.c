#include "formats/png/libpng.h"

#include <png.h>

#include "formats/png/chunk.h"
#include "formats/png/container.h"
#include "formats/png/inflate.h"

/* libpng reports a failure by a long jump, so each function that sets its target keeps all that
 * changes in here. */
struct exchange {
    png_structp png;
    png_infop info;
    cuimg_error *error;
    bool explained;               /* the error is set already, and says more than libpng would */
    struct sink *sink;            /* NULL while the output is not wanted */
    struct stored_chunks *chunks; /* what is to be read */
    struct bytes unread;          /* of the head, or of the present chunk */
};

static _Noreturn void on_error(png_structp png, const char *message) {
    struct exchange *exchange = png_get_error_ptr(png);
    const bool reading = exchange->chunks;
    if (!exchange->explained)
        error_set(exchange->error, reading ? CUIMG_ERROR_CORRUPT : CUIMG_ERROR_UNSUPPORTED,
                  reading ? "the interlaced pixels are damaged: %s" : "libpng failed: %s", message);
    png_longjmp(png, 1);
}

/* Whatever libpng warns of, it has put right or the caller checks. */
static void on_warning(png_structp png, const char *message) {
}

static void *on_allocate(png_structp png, png_alloc_size_t size) {
    struct exchange *exchange = png_get_mem_ptr(png);
    void *memory = allocate(size, 1, exchange->error);
    exchange->explained |= !memory;
    return memory;
}

static void on_free(png_structp png, void *memory) {
    free(memory);
}

static void on_write(png_structp png, uint8_t *data, size_t size) {
    struct exchange *exchange = png_get_io_ptr(png);
    if (exchange->sink && !sink_write(exchange->sink, data, size, exchange->error)) {
        exchange->explained = true;
        png_longjmp(png, 1);
    }
}

static void on_read(png_structp png, uint8_t *data, size_t size) {
    struct exchange *exchange = png_get_io_ptr(png);
    struct bytes *rest = &exchange->unread;
    if (rest->size == 0 && !stored_chunks_next(exchange->chunks, rest, exchange->error)) {
        exchange->explained = true;
        png_longjmp(png, 1);
    }
    if (size > rest->size)
        png_error(png, "they end too soon");
    memcpy(data, rest->data, size);
    *rest = bytes_after(*rest, size);
}

static void on_flush(png_structp png) {
}

/* Takes a new png_struct, or NULL. */
static bool begin(struct exchange *exchange, png_structp png) {
    exchange->png = png;
    exchange->info = png_create_info_struct(png);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    return exchange->info || fail(exchange->error, CUIMG_ERROR_MEMORY, "out of memory in libpng");
}

static bool read_passes(struct exchange *exchange, uint8_t *rows, int64_t pitch, int64_t height) {
    png_structp png = exchange->png;
    if (setjmp(png_jmpbuf(png)))
        return false;
    png_set_read_fn(png, exchange, on_read);
    png_set_crc_action(png, PNG_CRC_QUIET_USE, PNG_CRC_QUIET_USE);
    png_set_chunk_malloc_max(png, 0);
    png_read_info(png, exchange->info);
    for (int pass = png_set_interlace_handling(png); pass > 0; pass--)
        for (int64_t y = 0; y < height; y++)
            png_read_row(png, rows + y * pitch, NULL);
    return true;
}

bool libpng_read_interlaced(const struct png_file *png, uint8_t *rows, int64_t pitch,
                            cuimg_error *error) {
    /* libpng is shown only IHDR and the IDATs, with indices passed off as gray. */
    uint8_t head[PNG_HEADER_BYTES];
    memcpy(head, png->header, sizeof head);
    head[sizeof head - CHUNK_FIELD_BYTES - IHDR_BYTES + IHDR_COLOUR_TYPE] =
        (uint8_t)png_colour_type(png->channels);
    struct exchange exchange = {
        .error = error, .chunks = stored_chunks_open(png, error), .unread = {head, sizeof head}};
    const bool ok =
        exchange.chunks &&
        begin(&exchange, png_create_read_struct_2(PNG_LIBPNG_VER_STRING, &exchange, on_error,
                                                  on_warning, &exchange, on_allocate, on_free)) &&
        read_passes(&exchange, rows, pitch, png->height) &&
        stored_chunks_finish(exchange.chunks, error);
    png_destroy_read_struct(&exchange.png, &exchange.info, NULL);
    free(exchange.chunks);
    return ok;
}

static bool start_writing(struct exchange *exchange, struct shape shape, bool indexed,
                          const struct write_options *options) {
    png_structp png = exchange->png;
    if (setjmp(png_jmpbuf(png)))
        return false;
    png_set_write_fn(png, exchange, on_write, on_flush);
    png_set_IHDR(png, exchange->info, (uint32_t)shape.width, (uint32_t)shape.height,
                 png_bit_depth(shape.layout, options), png_colour_type(shape.layout.channels),
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_BASE, PNG_FILTER_TYPE_BASE);
    png_set_compression_level(png, options->compression);
    /* Indices have no slopes to predict, and stored rows nothing to gain. */
    if (indexed || options->compression == 0)
        png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_NONE);
    png_write_info(png, exchange->info);
    png_set_packing(png);
    png_set_swap(png);
    return true;
}

static bool write_band(void *context, const struct view *band, cuimg_error *error) {
    const struct exchange *exchange = context;
    if (setjmp(png_jmpbuf(exchange->png)))
        return false;
    for (int64_t y = band->rows.first; y < band->rows.end; y++)
        png_write_row(exchange->png, view_row(band, y));
    return true;
}

bool libpng_write_pixels(struct row_source *rows, bool indexed, const struct write_options *options,
                         struct sink *sink, const struct pool *pool, cuimg_error *error) {
    struct exchange exchange = {.error = error};
    bool ok =
        begin(&exchange, png_create_write_struct_2(PNG_LIBPNG_VER_STRING, &exchange, on_error,
                                                   on_warning, &exchange, on_allocate, on_free)) &&
        start_writing(&exchange, rows->shape, indexed, options);
    /* libpng's own head has gone nowhere, and the last row ends the last IDAT. */
    exchange.sink = sink;
    ok = ok && rows_for_each_band(rows, pool, write_band, &exchange, error);
    png_destroy_write_struct(&exchange.png, &exchange.info);
    return ok;
}
