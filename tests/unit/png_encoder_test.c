/* The default PNG encoder, judged by libpng. */
#include <png.h>
#include <string.h>

#include "formats/png/png.h"
#include "kernels/png/encoder/huffman.h"
#include "tests/unit/scenes.h"
#include "tests/unit/unit.h"

static struct image scene_image(struct shape shape, enum scene scene) {
    struct image image;
    assert_true(image_create(&image, shape, &(cuimg_error){0}));
    paint_scene(&image, scene, (uint64_t)shape.width);
    return image;
}

/* The rows are read as from a decoder, into memory that the next band takes over. */
struct streamed_rows {
    struct row_source source;
    const struct image *image;
};

static bool read_streamed(struct row_source *source, const struct view *band, cuimg_error *error) {
    copy_rows(band, &((struct streamed_rows *)source)->image->view, row_bytes(source->shape));
    return true;
}

static struct buffer encode(const struct image *image, bool bilevel, struct pool *pool) {
    struct streamed_rows rows = {{.shape = image->shape, .read = read_streamed}, image};
    const struct write_options options = {.compression = FAST_COMPRESSION, .bilevel = bilevel};
    struct memory_sink file = memory_sink();
    assert_true(png_format.write(&rows.source, &(struct metadata){0}, &options, &file.sink, pool,
                                 &(cuimg_error){0}));
    return file.buffer;
}

static void take_bytes(png_structp png, png_bytep to, size_t size) {
    struct bytes *rest = png_get_io_ptr(png);
    assert_in_range(size, 0, rest->size);
    memcpy(to, rest->data, size);
    *rest = (struct bytes){rest->data + size, rest->size - size};
}

static void object(png_structp png, png_const_charp message) {
    fail_msg("libpng: %s", message);
}

static void assert_decodes_to(struct bytes file, const struct image *image) {
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, object, object);
    png_infop info = png_create_info_struct(png);
    png_set_user_limits(png, MAX_SIDE, MAX_SIDE);
    png_set_read_fn(png, &file, take_bytes);
    png_read_png(png, info, PNG_TRANSFORM_EXPAND | PNG_TRANSFORM_SWAP_ENDIAN, NULL);
    assert_int_equal(png_get_image_height(png, info), image->shape.height);
    assert_int_equal(png_get_rowbytes(png, info), row_bytes(image->shape));
    for (int64_t y = 0; y < image->shape.height; y++)
        assert_memory_equal(png_get_rows(png, info)[y], view_row(&image->view, y),
                            (size_t)row_bytes(image->shape));
    png_destroy_read_struct(&png, &info, NULL);
}

static void check_round_trip(struct image image, bool bilevel) {
    struct buffer file = encode(&image, bilevel, NULL);
    assert_decodes_to(buffer_bytes(&file), &image);
    buffer_free(&file);
    image_free(&image);
}

static void every_scene_survives_in_every_layout(void **state) {
    for (int i = 0; i < SCENE_COUNT * 8; i++) {
        const struct layout layout = nth_png_layout(i);
        const struct shape shape = {(1500 + i) / pixel_bytes(layout), 200, layout};
        check_round_trip(scene_image(shape, (enum scene)(i % SCENE_COUNT)), false);
    }
}

static void small_pictures_survive(void **state) {
    for (int i = 0; i < 1000; i++) {
        const struct shape shape = {1 + i % 101, 1 + i % 11, nth_png_layout(i)};
        check_round_trip(scene_image(shape, (enum scene)(i % SCENE_COUNT)), false);
    }
}

static void extreme_shapes_survive(void **state) {
    enum { FULL_CHUNK = 256 * 258 };
    const int64_t sides[][2] = {
        {2, 210000}, {2100000, 2}, {FULL_CHUNK - 1, 1}, {FULL_CHUNK, 1}, {FULL_CHUNK - 1, 9}};
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        const struct shape shape = {sides[i][0], sides[i][1], nth_png_layout(0)};
        check_round_trip(scene_image(shape, SCENE_MEDLEY), false);
        check_round_trip(scene_image(shape, SCENE_NOISE), false);
    }
}

/* A row takes one byte more than its pixels. */
static void matches_reach_across_the_window_and_no_further(void **state) {
    enum { WINDOW = 32768, PERIOD_ROWS = 32, PERIODS = 8 };
    for (int width = WINDOW / PERIOD_ROWS - 1; width <= WINDOW / PERIOD_ROWS; width++) {
        const struct shape shape = {width, (int64_t)PERIODS * PERIOD_ROWS, nth_png_layout(0)};
        const struct image image = scene_image(shape, SCENE_STRIPS);
        struct buffer file = encode(&image, false, NULL);
        assert_int_equal(file.size < (size_t)2 * WINDOW, (width + 1) * PERIOD_ROWS <= WINDOW);
        buffer_free(&file);
        check_round_trip(image, false);
    }
}

static void bilevel_pictures_survive(void **state) {
    for (int width = 1; width < 3000; width += 1 + width / 2) {
        const struct image image =
            scene_image((struct shape){width, 300, nth_png_layout(0)}, SCENE_MEDLEY);
        for (int64_t i = 0; i < image.shape.width * image.shape.height; i++)
            image.view.data[i] = image.view.data[i] % 2 ? 255 : 0;
        check_round_trip(image, true);
    }
}

static void bytes_do_not_depend_on_threads(void **state) {
    struct image image = scene_image((struct shape){1999, 700, nth_png_layout(2)}, SCENE_MEDLEY);
    struct buffer alone = encode(&image, false, NULL);
    for (int threads = 2; threads < 20; threads += 7) {
        struct pool *pool = pool_create(threads, &(cuimg_error){0});
        struct buffer together = encode(&image, false, pool);
        assert_int_equal(together.size, alone.size);
        assert_memory_equal(together.data, alone.data, alone.size);
        buffer_free(&together);
        pool_destroy(pool);
    }
    buffer_free(&alone);
    image_free(&image);
}

/* Fibonacci counts make the deepest tree that there is. */
static void a_limited_code_is_complete_and_ordered(void **state) {
    enum { SYMBOLS = 24 };
    uint32_t counts[SYMBOLS] = {1, 1};
    for (int i = 2; i < SYMBOLS; i++)
        counts[i] = counts[i - 1] + counts[i - 2];
    for (int limit = 5; limit <= MAX_CODE_BITS; limit++) {
        struct huffman_workspace work;
        struct codeword code[SYMBOLS];
        build_code(counts, SYMBOLS, limit, &work, code);
        int space = 0;
        for (int i = 0; i < SYMBOLS; i++) {
            assert_in_range(code[i].length, 1, i == 0 ? limit : code[i - 1].length);
            space += 1 << (limit - code[i].length);
        }
        assert_int_equal(space, 1 << limit);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_scene_survives_in_every_layout),
        cmocka_unit_test(small_pictures_survive),
        cmocka_unit_test(extreme_shapes_survive),
        cmocka_unit_test(matches_reach_across_the_window_and_no_further),
        cmocka_unit_test(bilevel_pictures_survive),
        cmocka_unit_test(bytes_do_not_depend_on_threads),
        cmocka_unit_test(a_limited_code_is_complete_and_ordered),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
