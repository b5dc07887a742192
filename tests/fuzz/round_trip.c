#include "round_trip.h"

#include <string.h>

bool load_or_refuse(struct decoder *decoder, struct image *image, struct bytes file,
                    struct read_options options) {
    enum { MOST_PIXELS = 1 << 14 };
    cuimg_error error = {0};
    struct input input = input_of_memory(file);
    input.name = "what has no signature.tga";
    options.max_pixels = MOST_PIXELS;
    if (decoder_open(decoder, &input, &options, NULL, &error)) {
        if (rows_load(decoder->rows, image, &error))
            return true;
        decoder_close(decoder);
    }
    require(error.status != CUIMG_OK && error.message[0]);
    return false;
}

static struct buffer save(const struct image *image, struct metadata *metadata) {
    const struct layout layout = image->shape.layout;
    const struct format *format = format_named(layout.type == SAMPLE_F32                 ? "npy"
                                               : layout.white != full_white(layout.type) ? "pnm"
                                                                                         : "png");
    const struct edit edit = {.oriented = true,
                              .transposed = true,
                              .scale_x = 0.5,
                              .scale_y = 3,
                              .transform = IDENTITY_TRANSFORM,
                              .layout = layout,
                              .width = image->shape.width,
                              .height = image->shape.height};
    const struct write_options options = {.compression = 0};
    struct row_source rows = resident_rows(image->shape, image->view);
    struct memory_sink sink = memory_sink();
    cuimg_error error;
    require(metadata_follow(metadata, &edit, format, &options, NULL, &error) &&
            format->check(image->shape, &options, &error) &&
            format->write(&rows, metadata, &options, &sink.sink, NULL, &error));
    return sink.buffer;
}

void check_round_trip(struct bytes file, bool keep_indices) {
    const struct read_options options = {.first_frame = true, .keep_indices = keep_indices};
    struct decoder first, second;
    struct image before, after;
    if (!load_or_refuse(&first, &before, file, options))
        return;
    struct buffer saved = save(&before, &first.metadata);
    require(load_or_refuse(&second, &after, buffer_bytes(&saved), options));
    require(same_shape(before.shape, after.shape) &&
            memcmp(before.view.data, after.view.data,
                   (size_t)(row_bytes(before.shape) * before.shape.height)) == 0);
    decoder_close(&first);
    decoder_close(&second);
    image_free(&before);
    image_free(&after);
    buffer_free(&saved);
}
