/* What a caller of the decoders can ask for, and the command does not show. */
#include "cuimg.h"
#include "formats/bytes.h"
#include "formats/format.h"
#include "unit.h"

static void each_page_leads_to_the_next(void **state) {
    struct input input = input_of_memory(LITERAL_BYTES("P5 1 1 255\nP"
                                                       "P2 2 1 9 7 # P1\n8\n"
                                                       "P4 3 1\n\x40\n"
                                                       "P6 4 1 255 abcdefghijkl\n"));
    const uint8_t first_samples[] = {'P', 7, 255, 'a'};
    struct read_options options = {.max_pixels = 4, .pages = true};
    for (size_t i = 0; i < COUNT_OF(first_samples); i++) {
        struct decoder decoder;
        struct image image;
        cuimg_error error;
        assert_true(decoder_open(&decoder, &input, &options, NULL, &error));
        assert_true(rows_load(decoder.rows, &image, &error));
        assert_int_equal(image.shape.width, i + 1);
        assert_int_equal(*view_row(&image.view, 0), first_samples[i]);
        options.page = decoder.next_page;
        assert_int_equal(options.page == 0, i + 1 == COUNT_OF(first_samples));
        image_free(&image);
        decoder_close(&decoder);
    }
}

static void note_claim(void *context, uint64_t bytes) {
    *(uint64_t *)context = bytes;
}

static void only_a_header_that_passes_claims_memory(void **state) {
    struct input input = input_of_memory(LITERAL_BYTES("P5 2 2 255\nabcd"));
    uint64_t claimed = 0;
    struct read_options options = {
        .max_pixels = 3, .reading = READ_IMAGE, .claim = note_claim, .claim_context = &claimed};
    struct decoder decoder;
    cuimg_error error;
    assert_false(decoder_open(&decoder, &input, &options, NULL, &error));
    assert_int_equal(claimed, 0);
    options.max_pixels = 4;
    assert_true(decoder_open(&decoder, &input, &options, NULL, &error));
    assert_int_equal(claimed, input.size + 4);
    decoder_close(&decoder);
}

/* The second character of the PNM that a bitmap becomes through the steps. */
static char kind_after(const char *steps) {
    const struct bytes bitmap = LITERAL_BYTES("P1 2 2 0 0 0 0");
    cuimg_filter *filter = cuimg_filter_parse(steps, NULL);
    cuimg_image image;
    void *file = NULL;
    size_t size;
    assert_true(cuimg_load_memory(NULL, bitmap.data, bitmap.size, NULL, &image, NULL));
    assert_true(cuimg_filter_run(NULL, filter, &image, &image, NULL));
    assert_true(cuimg_save_memory(NULL, &image, &(cuimg_save_options){.format = "pnm"}, &file,
                                  &size, NULL));
    const char kind = ((const char *)file)[1];
    free(file);
    cuimg_image_free(&image);
    cuimg_filter_free(filter);
    return kind;
}

static void one_bit_stays_one_bit_while_pixels_only_move(void **state) {
    assert_int_equal(kind_after("flip=h,crop=1x1+0+0"), '4');
    assert_int_equal(kind_after("smooth"), '5');
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_page_leads_to_the_next),
        cmocka_unit_test(only_a_header_that_passes_claims_memory),
        cmocka_unit_test(one_bit_stays_one_bit_while_pixels_only_move),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
