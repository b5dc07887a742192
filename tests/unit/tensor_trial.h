/* Views of one block of noise, through cuimg_filter_tensor() and through a dense copy. */
#pragma once

#include "tests/unit/tensor_judge.h"

enum { NOISE_ELEMENTS = 4096, NOISE_BYTES = NOISE_ELEMENTS * sizeof(float) };

static inline void *make_noise(void) {
    float *noise = malloc(NOISE_BYTES);
    for (int i = 0; i < NOISE_ELEMENTS; i++)
        noise[i] = (float)(i * (i + 3) * 7 % 1021) / 1021;
    return noise;
}

/* `view` lacks its data, which is the middle of `memory`. That has the same bytes as `noise`. */
static inline void try_view(const cuimg_filter *filter, cuimg_tensor view, const void *noise,
                            void *memory, struct CUstream_st *stream) {
    const ptrdiff_t size = (ptrdiff_t)element_size(view.element), middle = NOISE_ELEMENTS / 2 + 1;
    const int channels = view.rank == 3 ? (int)view.shape[2] : 1;
    char dense[NOISE_BYTES], *next = dense;
    for (int64_t y = 0; y < view.shape[0]; y++)
        for (int64_t x = 0; x < view.shape[1]; x++)
            for (int c = 0; c < channels; c++, next += size)
                memcpy(next,
                       (const char *)noise + size * (middle + y * view.strides[0] +
                                                     x * view.strides[1] + c * view.strides[2]),
                       (size_t)size);
    cuimg_image image = {{view.shape[1], view.shape[0], channels,
                          (cuimg_sample)(view.element - CUIMG_ELEMENT_U8), 0},
                         dense,
                         0,
                         NULL};
    assert_true(cuimg_filter_run(NULL, filter, &image, &image, NULL));

    view.data = (char *)memory + size * middle;
    cuimg_tensor result;
    cuimg_error error;
    if (!cuimg_filter_tensor(NULL, filter, &view, &(cuimg_tensor_options){.stream = stream},
                             &result, &error))
        fail_msg("%s", error.message);
    assert_true(result.on_gpu == view.on_gpu && result.rank == view.rank);
    assert_true(result.shape[0] == image.shape.height && result.shape[1] == image.shape.width);
    void *data = read_tensor(&result);
    assert_true(cuimg_tensor_is_complete(&result));
    assert_int_equal(tensor_size(&result), image.pitch * (size_t)image.shape.height);
    assert_memory_equal(data, image.pixels, tensor_size(&result));
    free(data);
    cuimg_tensor_free(&result);
    cuimg_image_free(&image);
}

static inline void try_all_views(const void *noise, void *memory, bool on_gpu,
                                 struct CUstream_st *stream) {
    static const struct {
        int rank;
        int64_t shape[3], strides[3];
    } VIEWS[] = {{3, {9, 11, 3}, {33, 3, 1}},  {3, {9, 11, 3}, {50, 3, 1}},
                 {3, {9, 11, 3}, {11, 1, 99}}, {3, {9, 11, 3}, {-33, 3, -1}},
                 {3, {9, 11, 3}, {0, 4, 1}},   {3, {7, 5, 1}, {5, 1, 77}},
                 {2, {13, 6}, {1, 13}},        {2, {1, 20}, {-5, 1}},
                 {2, {20, 1}, {3, 0}},         {2, {8, 8}, {4, 1}}};
    static const char *const CHAINS[] = {"copy", "resize=150%,flip=h"};
    for (int chain = 0; chain < 2; chain++) {
        cuimg_filter *filter = cuimg_filter_parse(CHAINS[chain], NULL);
        for (size_t i = 0; i < 3 * sizeof VIEWS / sizeof *VIEWS; i++) {
            cuimg_tensor view = {.element = (cuimg_element)(CUIMG_ELEMENT_U8 + i % 3),
                                 .rank = VIEWS[i / 3].rank,
                                 .on_gpu = on_gpu};
            memcpy(view.shape, VIEWS[i / 3].shape, sizeof VIEWS->shape);
            memcpy(view.strides, VIEWS[i / 3].strides, sizeof VIEWS->strides);
            try_view(filter, view, noise, memory, stream);
        }
        cuimg_filter_free(filter);
    }
}
