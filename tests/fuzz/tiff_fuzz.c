/* Reads each page, writes all to a TIFF, and expects the same pixels from that. */
#include <string.h>

#include "formats/tiff/tiff.h"
#include "round_trip.h"

enum { MOST_PAGES = 3 };

static void check_saved(struct decoder *decoder, const struct image *image,
                        struct read_options options) {
    const struct shape shape = image->shape;
    const struct edit edit = {.scale_x = 2,
                              .scale_y = 1,
                              .transform = {{{2, 0, 1}, {0, 1, 0}}, true},
                              .layout = shape.layout,
                              .width = shape.width,
                              .height = shape.height};
    const struct write_options write = {.bilevel = decoder->bilevel, .labels = options.labels};
    struct row_source rows = resident_rows(shape, image->view);
    struct memory_sink sink = memory_sink();
    cuimg_error error;
    require(metadata_follow(&decoder->metadata, &edit, &tiff_format, &write, NULL, &error) &&
            tiff_format.write(&rows, &decoder->metadata, &write, &sink.sink, NULL, &error));
    struct decoder second;
    struct image again;
    options.page = 0;
    require(load_or_refuse(&second, &again, buffer_bytes(&sink.buffer), options));
    require(row_bytes(again.shape) == row_bytes(shape) && again.shape.height == shape.height &&
            memcmp(image->view.data, again.view.data, (size_t)(row_bytes(shape) * shape.height)) ==
                0);
    decoder_close(&second);
    image_free(&again);
    buffer_free(&sink.buffer);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const struct bytes file = {data, size};
    struct read_options options = {
        .pages = true, .keep_indices = size % 2, .labels = size % 3 == 0};
    struct decoder decoder;
    struct image image;
    for (int i = 0; i < MOST_PAGES && tiff_format.recognises(file) && (i == 0 || options.page) &&
                    load_or_refuse(&decoder, &image, file, options);
         i++) {
        check_saved(&decoder, &image, options);
        options.page = decoder.next_page;
        decoder_close(&decoder);
        image_free(&image);
    }
    return 0;
}
