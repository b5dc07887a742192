#include "tests/kernels/jpeg_decode_judge.h"

#include <stdio.h>
#include <string.h>

#include <jpeglib.h>

#include "core/image.h"
#include "formats/jpeg/device_decoder.h"
#include "tests/kernels/fixture.h"

enum { PADDING = 0xc7 };

struct strict_errors {
    struct jpeg_error_mgr manager;
    jmp_buf jump;
};

static void give_up(j_common_ptr codec) {
    longjmp(((struct strict_errors *)codec->err)->jump, 1);
}

static void say_nothing(j_common_ptr codec) {
}

static bool has_rows(j_decompress_ptr codec, struct bytes file, const struct view *found,
                     uint8_t *row) {
    if (setjmp(((struct strict_errors *)codec->err)->jump))
        return false;
    jpeg_mem_src(codec, file.data, file.size);
    jpeg_read_header(codec, TRUE);
    codec->err->num_warnings = 0; /* the CPU reads the header in any case */
    jpeg_start_decompress(codec);
    for (int64_t y = 0; y < found->height; y++) {
        memset(row, PADDING, (size_t)found->pitch);
        jpeg_read_scanlines(codec, &row, 1);
        if (memcmp(row, view_row(found, y), (size_t)found->pitch) != 0)
            return false;
    }
    jpeg_finish_decompress(codec);
    return codec->err->num_warnings == 0;
}

static bool libjpeg_agrees(struct bytes file, const struct view *found) {
    struct strict_errors errors;
    struct jpeg_decompress_struct codec = {.err = jpeg_std_error(&errors.manager)};
    errors.manager.error_exit = give_up;
    errors.manager.output_message = say_nothing;
    jpeg_create_decompress(&codec);
    uint8_t *row = test_malloc((size_t)found->pitch);
    const bool agrees = has_rows(&codec, file, found, row);
    test_free(row);
    jpeg_destroy_decompress(&codec);
    return agrees;
}

static bool reader_is_content(struct bytes file) {
    cuimg_error error;
    cuimg_warnings warnings = {0};
    struct input input = input_of_memory(file);
    struct decoder decoder;
    struct image image = {0};
    const struct read_options options = {.max_pixels = DEFAULT_MAX_PIXELS, .warnings = &warnings};
    assert_true(decoder_open(&decoder, &input, &options, NULL, &error));
    warnings.count = 0;
    const bool content = rows_load(decoder.rows, &image, &error) && warnings.count == 0;
    image_free(&image);
    decoder_close(&decoder);
    return content;
}

static struct decode_image upload(struct shape shape, const struct decode_needs *needs,
                                  const uint8_t *coded, bool padded) {
    const int64_t pitch = padded ? round_up(row_bytes(shape), 32) : row_bytes(shape);
    const size_t size = (size_t)(pitch * shape.height);
    const struct decode_image image = {device_upload(coded, needs->coded_size),
                                       device_memory(needs->scratch_size),
                                       whole_view(shape, device_memory(size), pitch),
                                       shape.layout,
                                       (uint32_t)needs->coded_size,
                                       needs->settings};
    /* Elsewhere a sanitizer sees whether every pixel is written. */
    if (padded)
        assert_cuda(cudaMemset(image.pixels.data, PADDING, size));
    return image;
}

static bool prepare(struct bytes file, uint64_t max_pixels, bool padded,
                    struct decode_image *image) {
    cuimg_error error;
    struct input input = input_of_memory(file);
    struct decoder decoder;
    struct decode_needs needs;
    if (!decoder_open(&decoder, &input, &(struct read_options){.max_pixels = max_pixels}, NULL,
                      &error))
        return false;
    bool staged = false;
    if (decoder.format == format_named("jpg") && jpeg_device_decoder.accepts(&decoder, &needs)) {
        uint8_t *coded = malloc(needs.coded_size);
        assert_non_null(coded);
        staged = jpeg_device_decoder.stage(&decoder, &needs, coded);
        if (staged)
            *image = upload(decoder.rows->shape, &needs, coded, padded);
        free(coded);
    }
    decoder_close(&decoder);
    return staged;
}

static enum jpeg_verdict conclude(struct bytes file, const struct decode_image *image,
                                  bool accepted) {
    struct view found = image->pixels;
    const size_t size = (size_t)(found.pitch * found.height);
    found.data = test_malloc(size);
    device_download(found.data, image->pixels.data, size);
    const enum jpeg_verdict verdict = !accepted ? JPEG_DECLINED
                                      : libjpeg_agrees(file, &found) && reader_is_content(file)
                                          ? JPEG_SAME
                                          : JPEG_WRONG;
    test_free(found.data);
    device_free((void *)image->coded);
    device_free(image->scratch);
    device_free(image->pixels.data);
    return verdict;
}

void judge_jpegs(const struct bytes *files, int count, uint64_t max_pixels,
                 enum jpeg_verdict *verdicts) {
    struct decode_image *images = test_calloc((size_t)count, sizeof *images);
    int *sources = test_calloc((size_t)count, sizeof *sources), staged = 0;
    uint8_t *accepted = test_malloc((size_t)count);
    for (int i = 0; i < count; i++) {
        verdicts[i] = JPEG_DECLINED;
        if (prepare(files[i], max_pixels, i % 3 != 0, &images[staged]))
            sources[staged++] = i;
    }
    if (staged > 0) {
        const struct decode_batch batch = {NULL, staged, images,
                                           device_upload(images, (size_t)staged * sizeof *images),
                                           device_memory((size_t)staged)};
        assert_launched(jpeg_device_decoder.launch(&batch));
        device_download(accepted, batch.accepted, (size_t)staged);
        device_free((void *)batch.device_images);
        device_free(batch.accepted);
    }
    for (int i = 0; i < staged; i++)
        verdicts[sources[i]] = conclude(files[sources[i]], &images[i], accepted[i]);
    test_free(accepted);
    test_free(sources);
    test_free(images);
}
