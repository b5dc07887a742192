/* One PNG on many threads, judged by the serial decoder, on streams that zlib wrote. */
#include <string.h>
#include <zlib.h>

#include "core/scramble.h"
#include "formats/png/block_header.h"
#include "formats/png/container.h"
#include "formats/png/inflate.h"
#include "formats/png/parallel_scanlines.h"
#include "formats/png/unfilter.h"
#include "tests/unit/unit.h"

enum { WIDTH = 700, PITCH = 1 + 3 * WIDTH, HEIGHT = 70, SIZE = PITCH * HEIGHT };
enum { LARGE_HEIGHT = 400, MOST_BYTES = PITCH * LARGE_HEIGHT, PART_BYTES = 3000, FILTERS = 5 };

static cuimg_error error;
static struct pool *pools[2];
static uint8_t raw[MOST_BYTES], packed[2 * MOST_BYTES];

/* Small residuals, and copies from near and far. Some groups of rows do without the wavefront. */
static void make_scanlines(int size, uint64_t seed) {
    for (int i = 0; i < size;) {
        const uint64_t draw = scramble(seed << 32 | (uint64_t)i);
        const int distance = 1 + (int)((draw >> 8) % 32000);
        if (draw % 16 > 0 || distance > i)
            raw[i++] = (uint8_t)(draw >> 32 & draw >> 40 & 31);
        else
            for (const int end = (int)min64(i + 3 + (int)(draw >> 59), size); i < end; i++)
                raw[i] = raw[i - distance];
    }
    for (int64_t y = 0; y < size / PITCH; y++)
        raw[y * PITCH] = y / 32 % 3 == 1 ? 2 : (uint8_t)(scramble(seed + (uint64_t)y) % FILTERS);
}

struct recipe {
    int level, strategy, flush;
    int odd_level, odd_strategy; /* of every fourth part */
};

static const struct recipe USUAL = {6, Z_DEFAULT_STRATEGY, Z_BLOCK, 6, Z_DEFAULT_STRATEGY};

static size_t pack(int size, struct recipe recipe) {
    z_stream stream = {.next_in = raw, .next_out = packed, .avail_out = sizeof packed};
    assert_int_equal(deflateInit2(&stream, recipe.level, Z_DEFLATED, MAX_WBITS, 7, recipe.strategy),
                     Z_OK);
    for (int done = 0; done < size; done += PART_BYTES) {
        const bool odd = done / PART_BYTES % 4 == 3;
        assert_int_equal(deflateParams(&stream, odd ? recipe.odd_level : recipe.level,
                                       odd ? recipe.odd_strategy : recipe.strategy),
                         Z_OK);
        stream.avail_in = (uInt)min64(PART_BYTES, size - done);
        assert_int_equal(deflate(&stream, recipe.flush), Z_OK);
    }
    assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
    deflateEnd(&stream);
    return stream.total_out;
}

static void write_chunks(struct sink *sink, size_t size, size_t chunk_bytes) {
    for (struct bytes rest = {packed, size}; rest.size > 0; rest = bytes_after(rest, chunk_bytes)) {
        const struct bytes data = {rest.data, rest.size < chunk_bytes ? rest.size : chunk_bytes};
        assert_true(write_png_chunk(sink, "IDAT", data, &error));
    }
}

static bool decode_serially(const struct png_file *png, const struct view *whole) {
    struct row_source *rows = inflate_scanlines(png, PITCH, HEIGHT, &error);
    assert_non_null(rows);
    const bool ok = rows->read(rows, whole, &error) && unfilter_scanlines(whole, 3, NULL, &error);
    rows_close(rows);
    return ok;
}

/* Whether the parallel decoder takes what is packed. If so, the serial one must agree. */
static bool is_accepted(size_t size, uint64_t seed) {
    static uint8_t expected[PITCH + SIZE], actual[SIZE];
    struct memory_sink chunks = memory_sink();
    write_chunks(&chunks.sink, size, (size_t[]){1499, 8192, SIZE}[seed % 3]);
    const struct png_file png = {.width = WIDTH,
                                 .height = HEIGHT,
                                 .depth = 8,
                                 .channels = 3,
                                 .pixel_chunks = buffer_bytes(&chunks.buffer),
                                 .stream_size = size};
    const struct waves waves = {4 + (int)(seed % 5) * 2, 6000 + seed % 7 * 1500};
    struct parallel_scanlines *scanlines = parallel_scanlines_open(&png, waves, pools[seed % 2]);
    struct view block = {0};
    while (scanlines && block.rows.end < HEIGHT && parallel_scanlines_next(scanlines, &block))
        memcpy(actual + block.rows.first * PITCH, block.data,
               (size_t)row_count(block.rows) * PITCH);
    const bool accepted = block.rows.end == HEIGHT;
    parallel_scanlines_close(scanlines);
    if (accepted) {
        const struct view whole = {expected + PITCH, PITCH, PITCH, HEIGHT, {0, HEIGHT}};
        assert_true(decode_serially(&png, &whole));
        assert_true(memcmp(actual, whole.data, SIZE) == 0);
    }
    buffer_free(&chunks.buffer);
    return accepted;
}

static void takes_every_level_and_strategy(void **state) {
    static const int flushes[] = {Z_BLOCK, Z_SYNC_FLUSH, Z_PARTIAL_FLUSH, Z_FULL_FLUSH};
    make_scanlines(SIZE, 1);
    for (int i = 0; i < 50; i++) {
        const int level = i % 10, strategy = i / 10;
        const struct recipe pure = {level, strategy, flushes[i % 4], level, strategy};
        const bool dynamic = level > 0 && strategy != Z_FIXED;
        assert_int_equal(is_accepted(pack(SIZE, pure), (uint64_t)i), dynamic);
        const struct recipe mixed = {6, Z_FILTERED, flushes[i % 4], level, strategy};
        assert_true(dynamic || is_accepted(pack(SIZE, mixed), (uint64_t)i));
    }
}

static void bridges_pieces_that_outgrow_their_room(void **state) {
    for (uint64_t seed = 0; seed < 6; seed++) {
        make_scanlines(SIZE, seed);
        memset(raw + (5 + 7 * seed) * PITCH, 0, (size_t)30 * PITCH);
        assert_true(is_accepted(pack(SIZE, USUAL), 7 * seed));
    }
}

/* Stored blocks hold a whole dynamic block, which inflates well but is no part of the stream. */
static void passes_over_false_starts(void **state) {
    enum { DECOY_BYTES = 600 };
    make_scanlines(SIZE, 2);
    uint8_t decoy[DECOY_BYTES];
    pack(400, (struct recipe){6, Z_HUFFMAN_ONLY, Z_SYNC_FLUSH, 0, 0});
    memcpy(decoy, packed + 2, sizeof decoy);
    assert_int_equal(find_block_header((struct bytes){decoy, sizeof decoy}), 0);
    for (int i = 0; i + DECOY_BYTES <= SIZE; i += DECOY_BYTES)
        if (i / PART_BYTES % 4 == 3 && i / PITCH == (i + DECOY_BYTES) / PITCH)
            memcpy(raw + i + 1, decoy, sizeof decoy - 1);
    const size_t size = pack(SIZE, (struct recipe){6, Z_FILTERED, Z_BLOCK, 0, Z_FILTERED});
    for (uint64_t seed = 0; seed < 7; seed++)
        assert_true(is_accepted(size, seed));
}

static void declines_damage(void **state) {
    make_scanlines(SIZE + PITCH, 3);
    assert_false(is_accepted(pack(SIZE - 1, USUAL), 0));
    assert_false(is_accepted(pack(SIZE + 1, USUAL), 0));
    const size_t size = pack(SIZE, USUAL);
    for (uint64_t seed = 0; seed < 20; seed++) {
        const size_t place = seed < 6 ? (size - 4 + seed) % size : scramble(seed) % size;
        packed[place] ^= 1 << seed % 8;
        assert_false(is_accepted(size, seed));
        packed[place] ^= 1 << seed % 8;
    }
    for (size_t cut = 1; cut < size; cut *= 9)
        assert_false(is_accepted(size - cut, cut));
}

/* With a dictionary of zeros that it does not declare, the stream's checksum is no help. */
static void declines_a_match_from_before_the_stream(void **state) {
    static const uint8_t zeros[1 << MAX_WBITS];
    make_scanlines(SIZE, 4);
    memset(raw + (ptrdiff_t)7 * PITCH, 0, 200);
    z_stream stream = {.next_in = raw, .next_out = packed + 2, .avail_out = SIZE};
    assert_int_equal(deflateInit2(&stream, 9, Z_DEFLATED, -MAX_WBITS, 4, Z_FILTERED), Z_OK);
    assert_int_equal(deflateSetDictionary(&stream, zeros, sizeof zeros), Z_OK);
    stream.avail_in = SIZE;
    assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
    deflateEnd(&stream);
    store_big_endian(packed, 0x7801, 2);
    store_big_endian(stream.next_out, (uint32_t)adler32(1, raw, SIZE), 4);
    assert_false(is_accepted(stream.total_out + 6, 0));
}

static bool load(struct bytes file, struct pool *pool, struct image *image, cuimg_error *verdict) {
    struct input input = input_of_memory(file);
    const struct read_options options = {.max_pixels = DEFAULT_MAX_PIXELS};
    struct decoder decoder;
    assert_true(decoder_open(&decoder, &input, &options, pool, verdict));
    assert_int_equal(decoder.held_bytes > MOST_BYTES, pool != NULL);
    const bool ok = rows_load(decoder.rows, image, verdict);
    decoder_close(&decoder);
    return ok;
}

/* The file is large enough for the reader to choose the parallel decoder. */
static void expect_one_verdict(size_t size, int height, bool wrong_crc, bool valid) {
    const struct shape shape = {WIDTH, height, make_layout(3, SAMPLE_U8)};
    struct memory_sink file = memory_sink();
    assert_true(write_png_head(&file.sink, shape, &(struct metadata){0}, &(struct write_options){0},
                               &error));
    write_chunks(&file.sink, size, 8192);
    file.buffer.data[file.buffer.size - 1] ^= wrong_crc;
    assert_true(write_png_tail(&file.sink, &error));
    struct image serial = {0}, parallel = {0};
    cuimg_error first = {0}, second = {0};
    assert_int_equal(load(buffer_bytes(&file.buffer), NULL, &serial, &first), valid);
    assert_int_equal(load(buffer_bytes(&file.buffer), pools[1], &parallel, &second), valid);
    assert_string_equal(first.message, second.message);
    for (int64_t y = 0; valid && y < height; y++)
        assert_true(memcmp(view_row(&serial.view, y), view_row(&parallel.view, y), PITCH - 1) == 0);
    if (valid) {
        image_free(&serial);
        image_free(&parallel);
    }
    buffer_free(&file.buffer);
}

static void gives_the_serial_verdict(void **state) {
    const struct recipe quick = {1, Z_DEFAULT_STRATEGY, Z_BLOCK, 1, Z_DEFAULT_STRATEGY};
    make_scanlines(MOST_BYTES, 5);
    const size_t size = pack(MOST_BYTES, quick);
    expect_one_verdict(size, LARGE_HEIGHT, false, true);
    expect_one_verdict(size, LARGE_HEIGHT - 1, false, true);
    expect_one_verdict(size, LARGE_HEIGHT + 1, false, false);
    expect_one_verdict(size, LARGE_HEIGHT, true, false);
    expect_one_verdict(size - 1000, LARGE_HEIGHT, false, false);
    packed[size / 2] ^= 1;
    expect_one_verdict(size, LARGE_HEIGHT, false, false);
    raw[(ptrdiff_t)300 * PITCH] = FILTERS;
    expect_one_verdict(pack(MOST_BYTES, quick), LARGE_HEIGHT, false, false);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(takes_every_level_and_strategy),
        cmocka_unit_test(bridges_pieces_that_outgrow_their_room),
        cmocka_unit_test(passes_over_false_starts),
        cmocka_unit_test(declines_damage),
        cmocka_unit_test(declines_a_match_from_before_the_stream),
        cmocka_unit_test(gives_the_serial_verdict),
    };
    pools[0] = pool_create(8, &error);
    pools[1] = pool_create(16, &error);
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    pool_destroy(pools[0]);
    pool_destroy(pools[1]);
    return failures;
}
