/* A mix of files in memory, and what the calls for one image make of each, to hold a runner
 * against. */
#pragma once

#include <stdlib.h>
#include <string.h>

#include "cuimg.h"
#include "tests/unit/unit.h"

enum { TRIAL_FILES = 24, DAMAGED_FILE = 4 };

struct trial_file {
    const char *format;
    void *data, *expected_data;
    size_t size, expected_size;
    cuimg_image expected; /* all zeros for the damaged file */
    int results;
};

static inline void make_trial_file(struct trial_file *file, int index, const cuimg_filter *filter) {
    static const char *const FORMATS[] = {"png", "png", "jpg", "pnm"};
    enum { MOST_BYTES = 64 * 64 * 3 };
    uint8_t pixels[MOST_BYTES];
    for (int i = 0; i < MOST_BYTES; i++)
        pixels[i] = (uint8_t)(i * (index + 1) / 7 + i * i % 13);
    const cuimg_image image = {
        {17 + index, 40 - index / 2, index % 3 ? 3 : 1, CUIMG_U8, 0}, pixels, 0, NULL};
    *file = (struct trial_file){.format = FORMATS[index / 2 % 4]};
    assert_true(cuimg_save_memory(NULL, &image, &(cuimg_save_options){.format = FORMATS[index % 4]},
                                  &file->data, &file->size, NULL));
    if (index == DAMAGED_FILE) {
        ((uint8_t *)file->data)[file->size / 2] ^= 1;
        return;
    }
    assert_true(cuimg_load_memory(NULL, file->data, file->size, NULL, &file->expected, NULL));
    assert_true(cuimg_filter_run(NULL, filter, &file->expected, &file->expected, NULL));
    assert_true(cuimg_save_memory(NULL, &file->expected,
                                  &(cuimg_save_options){.format = file->format},
                                  &file->expected_data, &file->expected_size, NULL));
}

static inline size_t trial_pixels_size(const struct trial_file *file) {
    return cuimg_row_size(file->expected.shape) * (size_t)file->expected.shape.height;
}

static inline cuimg_item trial_item(struct trial_file *file, cuimg_target target) {
    return (cuimg_item){.data = file->data,
                        .size = file->size,
                        .target = target,
                        .format = file->format,
                        .user = file};
}

/* Of an item that went to a buffer or an image. */
static inline void check_trial_result(const cuimg_result *result) {
    struct trial_file *file = result->user;
    file->results++;
    if (!file->expected.pixels) {
        assert_true(result->error && result->error->status == CUIMG_ERROR_CORRUPT);
        assert_true(!result->data && !result->image.pixels && !result->output_to_blame);
    } else if (result->error) {
        fail_msg("%s", result->error->message);
    } else if (result->data) {
        assert_int_equal(result->size, file->expected_size);
        assert_memory_equal(result->data, file->expected_data, result->size);
    } else {
        assert_int_equal(result->image.shape.width, file->expected.shape.width);
        assert_memory_equal(result->image.pixels, file->expected.pixels, trial_pixels_size(file));
    }
}

static inline void free_trial_file(struct trial_file *file) {
    free(file->data);
    free(file->expected_data);
    cuimg_image_free(&file->expected);
}

/* Takes every file to a buffer and to an image. */
static inline void run_trial(cuimg_runner *runner, const cuimg_filter *filter, bool on_gpu) {
    struct trial_file files[TRIAL_FILES];
    for (int i = 0; i < TRIAL_FILES; i++)
        make_trial_file(&files[i], i, filter);
    for (int i = 0; i < 2 * TRIAL_FILES; i++) {
        const cuimg_item item = trial_item(&files[i / 2], i % 2 ? CUIMG_TO_IMAGE : CUIMG_TO_BUFFER);
        assert_true(cuimg_runner_submit(runner, &item, NULL));
    }
    for (cuimg_result *result; (result = cuimg_runner_collect(runner, -1));) {
        check_trial_result(result);
        assert_true(result->error || result->on_gpu == on_gpu);
        cuimg_result_free(result);
    }
    for (int i = 0; i < TRIAL_FILES; i++) {
        assert_int_equal(files[i].results, 2);
        free_trial_file(&files[i]);
    }
}
