#include "tests/kernels/encode_judge.h"

#include <string.h>

enum { UNTOUCHED = 0xa5 };

struct judged_batch *judged_batch_create(const struct format *format,
                                         const struct device_encoder *encoder) {
    struct judged_batch *batch = test_calloc(1, sizeof *batch);
    batch->format = format;
    batch->encoder = encoder;
    return batch;
}

static struct bytes without_frame(struct bytes file, const struct device_encoder *encoder,
                                  const struct encoding *encoding) {
    cuimg_error error;
    struct memory_sink frame = memory_sink();
    assert_true(encoder->write_head(encoding, &frame.sink, &error));
    const size_t head = frame.buffer.size;
    assert_true(encoder->write_tail(&frame.sink, &error));
    const size_t tail = frame.buffer.size - head;
    assert_true(file.size > head + tail);
    assert_memory_equal(file.data, frame.buffer.data, head);
    assert_memory_equal(file.data + file.size - tail, frame.buffer.data + head, tail);
    buffer_free(&frame.buffer);
    return (struct bytes){file.data + head, file.size - head - tail};
}

void judged_batch_add(struct judged_batch *batch, const struct image *image,
                      const struct metadata *metadata, const struct write_options *options,
                      struct pool *pool) {
    assert_in_range(batch->count, 0, MAX_JUDGED_IMAGES - 1);
    const int index = batch->count++;
    cuimg_error error;
    const struct shape shape = image->shape;
    const struct encoding encoding = {shape, metadata, options};
    struct row_source rows = resident_rows(shape, image->view);
    struct memory_sink file = memory_sink();
    assert_true(batch->format->write(&rows, metadata, options, &file.sink, pool, &error));
    batch->files[index] = file.buffer;
    batch->expected[index] = without_frame(buffer_bytes(&file.buffer), batch->encoder, &encoding);

    struct encode_needs needs;
    assert_true(batch->encoder->accepts(&encoding, &needs));
    void *pixels = device_upload(image->view.data, (size_t)(shape.height * row_bytes(shape)));
    batch->images[index] = (struct encode_image){whole_view(shape, pixels, row_bytes(shape)),
                                                 shape.layout, device_memory(needs.scratch_size),
                                                 needs.output_bound, needs.settings};
}

static bool fits(const struct judged_batch *batch, int index) {
    return batch->expected[index].size <= batch->images[index].output_bound;
}

static void assert_output(const struct judged_batch *batch, struct bytes output,
                          const uint64_t *ends) {
    size_t at = 0;
    for (int i = 0; i < batch->count; i++) {
        const struct view *pixels = &batch->images[i].pixels;
        const size_t start = at, end = at + (fits(batch, i) ? batch->expected[i].size : 0);
        while (at < end && output.data[at] == batch->expected[i].data[at - start])
            at++;
        if (at != end || at != ends[i])
            fail_msg("image %d (%ldx%ld) differs at byte %zu", i, (long)pixels->width,
                     (long)pixels->height, at - start);
    }
    while (at < output.size && output.data[at] == UNTOUCHED)
        at++;
    assert_int_equal(at, output.size);
}

static void judge(const struct judged_batch *batch) {
    uint64_t ends[MAX_JUDGED_IMAGES];
    const size_t count = (size_t)batch->count;
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += batch->images[i].output_bound;
    uint8_t *output = memset(test_malloc(size), UNTOUCHED, size);
    struct encode_image *table = device_upload(batch->images, count * sizeof *table);
    const struct encode_batch work = {.count = batch->count,
                                      .images = batch->images,
                                      .device_images = table,
                                      .output = device_upload(output, size),
                                      .output_ends = device_memory(count * sizeof *ends)};
    assert_launched(batch->encoder->launch(&work));
    device_download(output, work.output, size);
    device_download(ends, work.output_ends, count * sizeof *ends);
    assert_output(batch, (struct bytes){output, size}, ends);
    device_free(table);
    device_free(work.output);
    device_free(work.output_ends);
    test_free(output);
}

int judge_and_destroy(struct judged_batch *batch) {
    judge(batch);
    int overflows = 0;
    for (int i = 0; i < batch->count; i++) {
        overflows += !fits(batch, i);
        device_free(batch->images[i].pixels.data);
        device_free(batch->images[i].scratch);
        buffer_free(&batch->files[i]);
    }
    test_free(batch);
    return overflows;
}
