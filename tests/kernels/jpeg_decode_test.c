/* The GPU's JPEG decoder gives libjpeg-turbo's pixels, or declines the file. */
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "core/image.h"
#include "core/input.h"
#include "formats/bytes.h"
#include "kernels/common/arithmetic.h"
#include "tests/kernels/fixture.h"
#include "tests/kernels/jpeg_decode_files.h"
#include "tests/kernels/jpeg_decode_judge.h"

enum { BATCH_FILES = 600 };
enum { DHT = 0xc4, RST0 = 0xd0, SOS = 0xda };
enum expectation { SAME, DECLINED, EITHER };

static const struct jpeg_factors FACTORS[] = {{0x22, 0x11}, {0x11, 0x11}, {0x21, 0x11},
                                              {0x12, 0x11}, {0x11, 0},    {0x22, 0},
                                              {0x22, 0x12}, {0x22, 0x21}, {0x12, 0x12}};

static struct {
    struct buffer files[BATCH_FILES];
    enum expectation expected[BATCH_FILES];
    int count, accepted;
} batch;

static void run_batch(void) {
    struct bytes files[BATCH_FILES] = {0};
    enum jpeg_verdict verdicts[BATCH_FILES];
    const int count = batch.count;
    for (int i = 0; i < count; i++)
        files[i] = buffer_bytes(&batch.files[i]);
    batch.count = 0;
    judge_jpegs(files, count, DEFAULT_MAX_PIXELS, verdicts);
    for (int i = 0; i < count; i++) {
        buffer_free(&batch.files[i]);
        batch.accepted += verdicts[i] == JPEG_SAME;
        if (verdicts[i] == JPEG_WRONG)
            fail_msg("file %d was accepted wrongly", i);
        if (batch.expected[i] == (verdicts[i] == JPEG_SAME ? DECLINED : SAME))
            fail_msg("file %d was %s", i, verdicts[i] == JPEG_SAME ? "accepted" : "declined");
    }
}

static void expect(enum expectation expected, struct buffer file) {
    if (batch.count == BATCH_FILES)
        run_batch();
    batch.expected[batch.count] = expected;
    batch.files[batch.count++] = file;
}

/* Returns how many files were accepted since the last call. */
static int conclude(void) {
    run_batch();
    const int accepted = batch.accepted;
    batch.accepted = 0;
    return accepted;
}

/* Less can be afforded under a sanitizer on the GPU than on the emulator. */
static int test_count(int emulated, int sanitized, int full) {
    return !device_is_slow() ? full : getenv("CUIMG_TEST_SANITIZED") ? sanitized : emulated;
}

static int pick(uint64_t *seed, int count) {
    return (int)(random_next(seed) % (uint32_t)count);
}

static struct jpeg_recipe random_recipe(uint64_t *seed, int longest_side) {
    struct jpeg_recipe recipe = {.seed = random_next(seed)};
    recipe.width = 1 + pick(seed, pick(seed, 4) ? longest_side : 6);
    recipe.height = 1 + pick(seed, pick(seed, 4) ? longest_side : 6);
    recipe.factors = FACTORS[pick(seed, COUNT_OF(FACTORS))];
    recipe.scene = (enum jpeg_scene)pick(seed, SCENES);
    recipe.quality = pick(seed, 8) ? 1 + pick(seed, 100) : 100;
    recipe.restart_interval = pick(seed, 3) ? 0 : 1 + pick(seed, 12);
    recipe.optimise = pick(seed, 2);
    recipe.progressive = pick(seed, 3) == 0;
    recipe.random_scans = pick(seed, 2);
    return recipe;
}

static void random_small_pictures(void **state) {
    uint64_t seed = 1;
    for (int i = 0; i < (test_count(1000, 100, 6000)); i++)
        expect(SAME, cook_jpeg(random_recipe(&seed, i % 8 ? 50 : 150)));
    conclude();
}

static void narrowest_chroma(void **state) {
    for (int i = 0; i < 6 * 4; i++)
        expect(SAME, cook_jpeg((struct jpeg_recipe){1 + i % 6, 6 - i % 5, FACTORS[i / 6],
                                                    SCENE_NOISE, .quality = 95}));
    conclude();
}

/* Noise at the best quality seldom ends a block early, so a guess takes long to fall into step. */
static void pictures_over_many_tiles(void **state) {
    const int side = device_is_slow() ? 340 : 2500;
    const struct jpeg_recipe recipes[] = {
        {side, side, FACTORS[0], SCENE_NOISE, .quality = 100},
        {side + 1, side + 3, FACTORS[1], SCENE_NOISE, .quality = 92, .restart_interval = 700},
        {side, side / 2, FACTORS[2], SCENE_GRAIN, 80, .restart_interval = 1, .optimise = true},
        {side, side, FACTORS[3], SCENE_PATCHES, .quality = 85},
        {side, side / 2, FACTORS[0], SCENE_PATCHES, .quality = 90, .progressive = true},
        {device_is_slow() ? 5000 : 65500, 3, FACTORS[0], SCENE_GRAIN, .quality = 75},
        {3, device_is_slow() ? 5000 : 65500, FACTORS[0], SCENE_GRAIN, .quality = 75}};
    for (size_t i = 0; i < COUNT_OF(recipes); i++)
        expect(SAME, cook_jpeg(recipes[i]));
    conclude();
}

/* With their own tables these are nothing but zeros, in which no guess can be corrected. */
static void flat_pictures(void **state) {
    const int side = device_is_slow() ? 700 : 3000;
    for (int i = 0; i < (device_is_slow() ? 2 : 10); i++)
        expect(SAME, cook_jpeg((struct jpeg_recipe){side, side, FACTORS[i / 2], SCENE_FLAT,
                                                    .quality = 90, .optimise = i % 2}));
    conclude();
}

static void other_kinds_are_left_to_the_cpu(void **state) {
    const struct jpeg_recipe recipes[] = {{40, 40, {0x41, 0x11}, .quality = 80},
                                          {40, 40, {0x13, 0x11}, .quality = 80},
                                          {40, 40, {0x11, 0x21}, .quality = 80},
                                          {40, 40, FACTORS[1], .quality = 80, .rgb = true},
                                          {40, 40, FACTORS[0], .quality = 80, .arithmetic = true}};
    for (size_t i = 0; i < COUNT_OF(recipes); i++)
        expect(DECLINED, cook_jpeg(recipes[i]));
    conclude();
}

static void too_many_scans_are_left_to_the_cpu(void **state) {
    for (int more = 0; more < 2; more++) {
        expect(more ? DECLINED : SAME, cook_jpeg((struct jpeg_recipe){
                                           40, 40, FACTORS[4], .quality = 80, .bands = 6 + more}));
        expect(more ? DECLINED : SAME, cook_jpeg((struct jpeg_recipe){
                                           48, 48, FACTORS[0], .quality = 80, .bands = 11 + more}));
    }
    conclude();
}

static void expect_odd_markers(const struct buffer *file) {
    const size_t end = file->size - 2, restart = find_marker(file, RST0 + 1, true);
    const size_t table = find_marker(file, DHT, true);
    expect(SAME, spliced(file, file->size, 0, LITERAL_BYTES("\xff\xd8\xff\xd0 more \xff")));
    expect(SAME, spliced(file, file->size, 0, buffer_bytes(file)));
    expect(DECLINED, spliced(file, end, 2, LITERAL_BYTES("")));
    expect(DECLINED, spliced(file, end + 1, 1, LITERAL_BYTES("")));
    expect(DECLINED, spliced(file, end - 1, 1, LITERAL_BYTES("")));
    expect(DECLINED, spliced(file, end, 0, LITERAL_BYTES("\0")));
    expect(DECLINED, spliced(file, end, 0, LITERAL_BYTES("\xff")));
    expect(DECLINED, spliced(file, end, 0, LITERAL_BYTES("\xff\xd0")));
    expect(DECLINED, spliced(file, end, 0, LITERAL_BYTES("\xff\xfe\0\2")));
    expect(DECLINED, spliced(file, restart, 0, LITERAL_BYTES("\0")));
    expect(DECLINED, spliced(file, restart, 0, LITERAL_BYTES("\xff")));
    expect(DECLINED, spliced(file, restart, 2, LITERAL_BYTES("")));
    expect(DECLINED, spliced(file, restart, 2, LITERAL_BYTES("\xff\xd2")));
    expect(DECLINED, spliced(file, restart, 2, LITERAL_BYTES("\xff\xd9")));
    expect(DECLINED, spliced(file, restart + 2, 0, LITERAL_BYTES("\xff\xd2")));
    expect(DECLINED, spliced(file, table, file->size - table, LITERAL_BYTES("\xff\xd9")));
}

static void odd_markers(void **state) {
    for (int progressive = 0; progressive < 2; progressive++) {
        struct buffer file =
            cook_jpeg((struct jpeg_recipe){96, 80, FACTORS[0], SCENE_NOISE, 90,
                                           .restart_interval = 4, .progressive = progressive});
        expect_odd_markers(&file);
        buffer_free(&file);
    }
    conclude();
}

/* Each block is its symbols, with a value after each. */
#define BUILD(quantiser, blocks, ...)                                                              \
    build(quantiser, blocks, (const int[]){__VA_ARGS__}, sizeof((const int[]){__VA_ARGS__}))

static struct buffer build(int quantiser, int blocks, const int *pairs, size_t size) {
    struct built_jpeg jpeg = {blocks, 1, quantiser, quantiser, .code_bits = 8};
    start_built_jpeg(&jpeg);
    for (size_t i = 0; i < size / sizeof *pairs; i += 2)
        put_symbol(&jpeg, pairs[i], pairs[i + 1]);
    return end_built_jpeg(&jpeg);
}

#define END 0, 0
#define ZEROS_48 0xf0, 0, 0xf0, 0, 0xf0, 0

static void built_streams(void **state) {
    expect(SAME, BUILD(1, 1, 0, 0, ZEROS_48, 0xe3, -7)); /* the last coefficient */
    expect(SAME, BUILD(1, 1, 0, 0, ZEROS_48, 0xf0, 0));  /* zeros past the end */
    expect(SAME, BUILD(1, 1, 0, 0, 0x50, 0));            /* libjpeg ends a block here */
    expect(SAME, BUILD(1, 2, 11, -2047, END, 11, 2047, 0x0a, 1023, END));
    expect(SAME, BUILD(32767, 1, 0, 0, END));
    expect(SAME, BUILD(4, 1, 10, 1022, END));     /* the most that is clamped */
    expect(DECLINED, BUILD(4, 1, 10, 1023, END)); /* libjpeg's C code wraps */
    expect(DECLINED, BUILD(16384, 1, 3, 4, END)); /* wraps round to gray */
    expect(DECLINED, BUILD(32767, 1, 0, 0, 0x0a, -1023, END));
    expect(DECLINED, BUILD(0, 1, 0, 0, END));
    expect(DECLINED, BUILD(65535, 1, 1, 1, END));
    expect(DECLINED, BUILD(1, 3, 11, 2047, END, 11, 2047, END, 11, 2047, END));
    expect(DECLINED, BUILD(1, 1, 0, 0, ZEROS_48, 0xf3, -7)); /* a value past the end */
    expect(DECLINED, BUILD(1, 1, 0, 0, 0x0b, 1024, END));
    expect(DECLINED, BUILD(1, 1, 12, 2048, END));
    expect(DECLINED, BUILD(1, 1, 16, 0, END));         /* no such DC code */
    expect(DECLINED, BUILD(1, 1, 0, 0, 0xff, 0, END)); /* no such AC code */
    expect(DECLINED, BUILD(1, 2, 0, 0, END));
    expect(DECLINED, BUILD(1, 1, 0, 0, END, 0, 0, END));
    conclude();
}

/* From 8 bits, where the table is all but full, to blocks of over 200 bytes. */
static void every_length_of_code(void **state) {
    uint64_t seed = 2;
    for (int code_bits = 8; code_bits <= 16; code_bits++) {
        struct built_jpeg jpeg = {12, 1, .dc_quantiser = 1, .ac_quantiser = code_bits % 2,
                                  .code_bits = code_bits};
        start_built_jpeg(&jpeg);
        for (int i = 0; i < jpeg.blocks_across * 64; i++) {
            const int bits = jpeg.ac_quantiser || i % 64 == 0 ? 1 + pick(&seed, 6) : 10;
            const int value = (1 << (bits - 1)) + pick(&seed, 1 << (bits - 1));
            put_symbol(&jpeg, bits, pick(&seed, 2) ? value : -value);
        }
        expect(SAME, end_built_jpeg(&jpeg));
    }
    conclude();
}

/* Zeros make the same symbols from any bit on, so each round settles one more span. */
static void rounds_are_limited(void **state) {
    for (int too_long = 0; too_long < test_count(2, 1, 2); too_long++) {
        struct built_jpeg jpeg = {300, too_long ? 330 : 30, .dc_quantiser = 1, .code_bits = 15};
        start_built_jpeg(&jpeg);
        for (int i = 0; i < 2 * jpeg.blocks_across * jpeg.blocks_down; i++)
            put_symbol(&jpeg, 0, 0);
        expect(too_long ? DECLINED : SAME, end_built_jpeg(&jpeg));
    }
    conclude();
}

static struct buffer damaged(const struct buffer *file, uint64_t *seed) {
    const size_t first = pick(seed, 4) ? find_marker(file, SOS, false) : 2;
    const size_t offset = first + (size_t)pick(seed, (int)(file->size - first));
    const uint8_t flipped = (uint8_t)(file->data[offset] ^ 1 << pick(seed, 8));
    switch (pick(seed, 8)) {
    case 0:
        return spliced(file, offset, 1, LITERAL_BYTES(""));
    case 1:
        return spliced(file, offset, 0, (struct bytes){&flipped, 1});
    case 2:
        return spliced(file, offset, file->size - offset, LITERAL_BYTES("\xff\xd9"));
    default:
        return spliced(file, offset, 1, (struct bytes){&flipped, 1});
    }
}

/* A flipped bit of a value leaves a sound file. */
static void damaged_files_fail_alone(void **state) {
    const int pictures = test_count(120, 20, 1000), copies = 5;
    uint64_t seed = 3;
    for (int i = 0; i < pictures; i++) {
        struct buffer file = cook_jpeg(random_recipe(&seed, 70));
        for (int j = 0; j < copies; j++)
            expect(EITHER, damaged(&file, &seed));
        expect(SAME, file);
    }
    assert_in_range(conclude() - pictures, pictures * copies / 20, pictures * copies * 3 / 4);
}

static void real_files(void **state) {
    static const char *const FOR_THE_CPU[] = {"non_interleaved", "testimgari", "cmyk", "truncated"};
    const char *data = getenv("CUIMG_TEST_DATA");
    char pattern[PATH_MAX];
    glob_t found = {0};
    snprintf(pattern, sizeof pattern, "%s/corpus/ordinary/*.jpg", data ? data : "");
    if (!data || glob(pattern, 0, NULL, &found) != 0)
        skip();
    for (size_t i = 0; i < found.gl_pathc; i++) {
        struct buffer file = {0};
        cuimg_error error;
        assert_true(read_file(found.gl_pathv[i], &file, &error));
        enum expectation expected = SAME;
        for (size_t j = 0; j < COUNT_OF(FOR_THE_CPU); j++)
            expected =
                strstr(strrchr(found.gl_pathv[i], '/'), FOR_THE_CPU[j]) ? DECLINED : expected;
        expect(expected, file);
    }
    globfree(&found);
    conclude();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_small_pictures),
        cmocka_unit_test(narrowest_chroma),
        cmocka_unit_test(pictures_over_many_tiles),
        cmocka_unit_test(flat_pictures),
        cmocka_unit_test(other_kinds_are_left_to_the_cpu),
        cmocka_unit_test(too_many_scans_are_left_to_the_cpu),
        cmocka_unit_test(odd_markers),
        cmocka_unit_test(built_streams),
        cmocka_unit_test(every_length_of_code),
        cmocka_unit_test(rounds_are_limited),
        cmocka_unit_test(damaged_files_fail_alone),
        cmocka_unit_test(real_files),
    };
    return run_kernel_tests(tests);
}
