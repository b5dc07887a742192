/* Runs a loader over small files in memory, and holds its batches against the calls for one image.
 */
#pragma once

#include "tests/unit/tensor_judge.h"

enum { MOST_ITEMS = 160 };

struct trial {
    cuimg_loader_options options;
    cuimg_filter *filter;
    cuimg_loader *loader;
    bool is_random; /* then the pixels are only hashed */
    int count;
    cuimg_loader_input inputs[MOST_ITEMS];
};

struct pass {
    cuimg_loaded outcome;
    cuimg_error error;
    int batches, count, skipped_count, warning_count;
    int64_t indices[2 * MOST_ITEMS], skipped[2 * MOST_ITEMS];
    uint64_t hashes[2 * MOST_ITEMS];
};

static inline void add_file(struct trial *trial, cuimg_shape shape, const char *format) {
    const size_t samples = (size_t)(shape.width * shape.height * shape.channels);
    void *pixels = malloc(samples * sizeof(float));
    for (size_t i = 0; i < samples; i++) {
        const uint32_t noise = (uint32_t)((i + 1) * (i + 7 + (size_t)trial->count) * 2654435761U);
        if (shape.sample == CUIMG_U8)
            ((uint8_t *)pixels)[i] = (uint8_t)(noise >> 24);
        else if (shape.sample == CUIMG_U16)
            ((uint16_t *)pixels)[i] = (uint16_t)(noise % (cuimg_white(shape) + 1));
        else /* of few digits, so that many are ties, and from below to above a half's range */
            ((float *)pixels)[i] = ldexpf((float)(noise >> 19) - 4096, (int)(noise % 47) - 40);
    }
    void *data;
    size_t size;
    assert_true(cuimg_save_memory(NULL, &(cuimg_image){shape, pixels, 0, NULL},
                                  &(cuimg_save_options){.format = format}, &data, &size, NULL));
    trial->inputs[trial->count++] = (cuimg_loader_input){NULL, data, size};
    free(pixels);
}

/* Of several sizes and formats, from 12x10 up. */
static inline void add_mixed_files(struct trial *trial, int count) {
    static const char *const FORMATS[] = {"pnm", "png", "pnm", "jpg", "pnm"};
    for (int i = 0; i < count; i++)
        add_file(trial, (cuimg_shape){12 + i % 7, 10 + i % 4, i % 3 ? 3 : 1, CUIMG_U8, 0},
                 FORMATS[i % 5]);
}

/* Its header stays sound. */
static inline void damage(struct trial *trial, int index) {
    trial->inputs[index].size -= 30;
}

static inline void start_trial(struct trial *trial, const char *steps) {
    cuimg_loader_free(trial->loader);
    cuimg_filter_free(trial->filter);
    cuimg_error error;
    trial->filter = cuimg_filter_parse(steps, &error);
    trial->loader =
        trial->filter ? cuimg_loader_create(trial->filter, &trial->options, &error) : NULL;
    if (!trial->loader ||
        !cuimg_loader_set_items(trial->loader, trial->inputs, trial->count, &error))
        fail_msg("%s", error.message);
}

static inline void end_trial(struct trial *trial) {
    cuimg_loader_free(trial->loader);
    cuimg_filter_free(trial->filter);
    for (int i = 0; i < trial->count; i++)
        free((void *)trial->inputs[i].data);
    *trial = (struct trial){.options = trial->options};
}

static inline void check_item(const struct trial *trial, const cuimg_tensor *batch,
                              const void *data, int64_t place, int64_t index) {
    char path[CUIMG_PATH_SIZE];
    cuimg_image image = {0};
    assert_true(cuimg_loader_item_path(trial->loader, index, path)
                    ? cuimg_load(NULL, path, NULL, &image, NULL)
                    : cuimg_load_memory(NULL, trial->inputs[index].data, trial->inputs[index].size,
                                        NULL, &image, NULL));
    assert_true(cuimg_filter_run(NULL, trial->filter, &image, &image, NULL));
    check_image_in_batch(batch, data, place, &image, &trial->options);
    cuimg_image_free(&image);
}

static inline void note_batch(const struct trial *trial, cuimg_minibatch *batch,
                              struct pass *pass) {
    const cuimg_tensor *images = &batch->images;
    assert_int_equal(images->on_gpu, trial->options.device == CUIMG_DEVICE_CUDA);
    uint8_t *data = read_tensor(images);
    const size_t size = tensor_size(images) / (size_t)images->shape[0];
    for (int64_t i = 0; i < images->shape[0]; i++, pass->count++) {
        pass->indices[pass->count] = batch->indices[i];
        for (size_t at = 0; at < size; at++)
            pass->hashes[pass->count] =
                pass->hashes[pass->count] * 1099511628211 + data[(size_t)i * size + at];
        if (!trial->is_random)
            check_item(trial, images, data, i, batch->indices[i]);
    }
    pass->batches++;
    free(data);
    cuimg_tensor_free(&batch->images);
}

static inline struct pass run_epoch(const struct trial *trial, uint64_t epoch) {
    struct pass pass = {0};
    cuimg_loader_begin(trial->loader, epoch);
    do {
        cuimg_minibatch batch;
        pass.outcome = cuimg_loader_next(trial->loader, -1, &batch, &pass.error);
        if (pass.outcome == CUIMG_LOADED_BATCH)
            note_batch(trial, &batch, &pass);
        for (cuimg_loader_remark remark; cuimg_loader_take_remark(trial->loader, &remark);) {
            assert_int_equal(remark.kind != NULL, remark.error.status == CUIMG_OK);
            if (remark.kind)
                pass.warning_count++;
            else
                pass.skipped[pass.skipped_count++] = remark.index;
        }
    } while (pass.outcome == CUIMG_LOADED_BATCH);
    return pass;
}

static inline struct pass run_whole_epoch(const struct trial *trial, uint64_t epoch) {
    const struct pass pass = run_epoch(trial, epoch);
    if (pass.outcome != CUIMG_LOADED_END)
        fail_msg("%s", pass.error.message);
    return pass;
}

static inline bool same_pass(const struct pass *a, const struct pass *b) {
    return a->batches == b->batches && a->count == b->count &&
           memcmp(a->indices, b->indices, sizeof a->indices) == 0 &&
           memcmp(a->skipped, b->skipped, sizeof a->skipped) == 0 &&
           memcmp(a->hashes, b->hashes, sizeof a->hashes) == 0;
}

/* Every element and layout, of every sample type and number of channels. */
static inline void try_all_elements(cuimg_device device) {
    static const struct {
        cuimg_shape shape;
        const char *format;
    } FILES[] = {{{23, 17, 3, CUIMG_U8, 0}, "pnm"},
                 {{1, 1, 4, CUIMG_U8, 0}, "png"},
                 {{9, 5, 2, CUIMG_U16, 0}, "png"},
                 {{37, 31, 1, CUIMG_U16, 4095}, "pnm"},
                 {{41, 29, 3, CUIMG_F32, 0}, "npy"}};
    static const cuimg_element ELEMENTS[] = {CUIMG_ELEMENT_OWN, CUIMG_ELEMENT_F32,
                                             CUIMG_ELEMENT_F16, CUIMG_ELEMENT_BF16};
    for (int i = 0; i < 5 * 4 * 2; i++) {
        const cuimg_shape shape = FILES[i / 8].shape;
        const int values = !ELEMENTS[i % 4] || shape.sample == CUIMG_F32 ? 0 : shape.channels;
        struct trial trial = {.options = {.device = device,
                                          .threads = 2,
                                          .channels_first = i / 4 % 2,
                                          .element = ELEMENTS[i % 4],
                                          .mean_count = values,
                                          .std_count = i % 3 ? values : values > 0,
                                          .mean = {0.485F, 0.456F, 0.406F, 0.5F},
                                          .std = {0.229F, 0.224F, 0.225F, -3},
                                          .single_epoch = true}};
        add_file(&trial, shape, FILES[i / 8].format);
        add_file(&trial, shape, FILES[i / 8].format);
        start_trial(&trial, "copy");
        assert_int_equal(run_whole_epoch(&trial, 0).count, 2);
        end_trial(&trial);
    }
}
