#include "formats/png/png.h"

#include "formats/png/container.h"
#include "formats/png/device_codec.h"
#include "formats/png/encoder.h"
#include "formats/png/libpng.h"
#include "formats/png/reader.h"
#include "formats/refusals.h"

static bool check_png(struct shape shape, const struct write_options *options, cuimg_error *error) {
    return check_samples_fit("PNG", shape.layout, SAMPLE_U16, error);
}

static bool write_png(struct row_source *rows, const struct metadata *metadata,
                      const struct write_options *options, struct sink *sink, struct pool *pool,
                      cuimg_error *error) {
    const bool indexed = metadata->palette.count > 0;
    return write_png_head(sink, rows->shape, metadata, options, error) &&
           (options->compression == FAST_COMPRESSION
                ? encode_png_pixels(rows, options->bilevel, sink, pool, error)
                : libpng_write_pixels(rows, indexed, options, sink, pool, error)) &&
           write_png_tail(sink, error);
}

const struct format png_format = {
    .name = "png",
    .aliases = {"apng"},
    .keeps_palette = true,
    .room = &png_room,
    .recognises = has_png_signature,
    .open = open_png,
    .check = check_png,
    .write = write_png,
#ifdef CUIMG_CUDA
    .device_decoder = &png_device_decoder,
    .device_encoder = &png_device_encoder,
#endif
};
