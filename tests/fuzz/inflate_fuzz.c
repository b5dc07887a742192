/* Whatever zlib inflates, the PNG reader inflates to the same bytes, however it is cut into chunks
 * and rows. The GPU's decoder is held to zlib too, so both accept the same files. The first two
 * bytes choose the cuts, and the rest is raw DEFLATE. Inflating in pieces, of a size that they
 * choose too, makes no other bytes, and takes no stream that the serial inflater refuses. */
#include <zlib.h>

#include "formats/png/container.h"
#include "formats/png/inflate.h"
#include "formats/png/parallel_inflate.h"
#include "round_trip.h"

enum { CHOICE_BYTES = 2, MOST_BYTES = 1 << 17, HEADER_BYTES = 2, ADLER_BYTES = 4 };

/* Returns how much it made, or 0 unless the stream is valid. Cuts `packed` at the stream's end. */
static size_t inflate_with_zlib(uint8_t *to, struct bytes *packed) {
    z_stream stream = {.next_in = (uint8_t *)packed->data,
                       .avail_in = (uInt)packed->size,
                       .next_out = to,
                       .avail_out = MOST_BYTES};
    require(inflateInit2(&stream, -MAX_WBITS) == Z_OK);
    const bool valid = inflate(&stream, Z_FINISH) == Z_STREAM_END;
    inflateEnd(&stream);
    if (valid)
        packed->size = stream.total_in;
    return valid ? stream.total_out : 0;
}

static struct buffer make_chunks(struct bytes packed, size_t piece, struct bytes unpacked) {
    struct memory_sink chunks = memory_sink();
    uint8_t adler[ADLER_BYTES];
    store_big_endian(adler, (uint32_t)adler32_z(1, unpacked.data, unpacked.size), ADLER_BYTES);
    cuimg_error error;
    require(write_png_chunk(&chunks.sink, "IDAT", LITERAL_BYTES("\x78\x01"), &error));
    for (; packed.size > 0; packed = bytes_after(packed, piece)) {
        const struct bytes data = {packed.data, packed.size < piece ? packed.size : piece};
        require(write_png_chunk(&chunks.sink, "IDAT", data, &error));
    }
    require(write_png_chunk(&chunks.sink, "IDAT", (struct bytes){adler, ADLER_BYTES}, &error));
    return chunks.buffer;
}

/* Whether it takes the stream. Even if not, all that it makes of a valid one must be right. */
static bool inflate_in_pieces(const struct png_file *png, struct waves waves,
                              struct bytes expected) {
    struct parallel_inflater *inflater =
        parallel_inflater_open(png, (int64_t)expected.size + 1, waves, NULL);
    uint8_t *wave = malloc(wave_bytes(waves));
    const bool valid = expected.size > 0;
    bool ok = inflater && wave;
    size_t total = 0;
    for (size_t made = 0; ok && !parallel_inflater_is_finished(inflater); total += made) {
        ok = parallel_inflate(inflater, wave, &made) && total + made <= MOST_BYTES;
        require(!ok || !valid || take_prefix(&expected, (struct bytes){wave, made}));
    }
    require(!inflater || !valid || (ok && expected.size == 0));
    free(wave);
    parallel_inflater_close(inflater);
    return ok && total > 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static uint8_t expected[MOST_BYTES], actual[MOST_BYTES];
    if (size < CHOICE_BYTES)
        return 0;
    struct bytes packed = {data + CHOICE_BYTES, size - CHOICE_BYTES};
    const size_t made = inflate_with_zlib(expected, &packed);
    struct buffer chunks =
        make_chunks(packed, 1 + (size_t)data[0] * data[0], (struct bytes){expected, made});
    /* Scanlines of one byte, so that any amount is a whole number of them. */
    const int64_t height = made ? (int64_t)made : MOST_BYTES;
    const struct png_file png = {.pixel_chunks = buffer_bytes(&chunks),
                                 .stream_size = HEADER_BYTES + packed.size + ADLER_BYTES};
    cuimg_error error;
    struct row_source *rows = inflate_scanlines(&png, 1, height, &error);
    require(rows);
    const struct view whole = whole_view(rows->shape, actual, 1);
    const int64_t step = 1 + data[1] * data[1];
    bool ok = true;
    for (int64_t y = 0; ok && y < height; y += step) {
        const struct view band = view_band(&whole, make_rows(y, min64(y + step, height)));
        ok = rows->read(rows, &band, &error);
    }
    require(made == 0 || (ok && memcmp(actual, expected, made) == 0));
    const struct waves waves = {1 + data[0] % 4, 64 + (size_t)data[1] * data[1]};
    require(!inflate_in_pieces(&png, waves, (struct bytes){expected, made}) || made > 0);
    rows_close(rows);
    buffer_free(&chunks);
    return 0;
}
