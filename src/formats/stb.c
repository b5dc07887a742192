#include "formats/stb.h"

#include <limits.h>

#include <stb_image_write.h>

#include "formats/refusals.h"
#include "formats/whole.h"

/* stb counts a file's bytes in an int. This leaves room for the header. */
static const int64_t MAX_RASTER_BYTES = INT_MAX - 1024;

typedef int stb_writer(stbi_write_func *emit, void *context, int width, int height, int channels,
                       const void *pixels);

/* stb has no way to hear of a failed write, so this remembers it. */
struct stb_output {
    struct sink *sink;
    cuimg_error *error;
    bool ok;
};

static void emit(void *context, void *data, int size) {
    struct stb_output *output = context;
    output->ok = output->ok && sink_write(output->sink, data, (size_t)size, output->error);
}

/* Both formats start with the bottom row, so the image is loaded whole. */
static bool write_with_stb(stb_writer *writer, int channels, struct row_source *rows,
                           struct sink *sink, cuimg_error *error) {
    const struct shape shape = rows->shape;
    uint8_t *pixels = load_whole(rows, channels, error);
    struct stb_output output = {sink, error, pixels != NULL};
    if (pixels)
        writer(emit, &output, (int)shape.width, (int)shape.height, channels, pixels);
    free(pixels);
    return output.ok;
}

static bool check_raster(const char *format, int64_t bytes, cuimg_error *error) {
    return bytes <= MAX_RASTER_BYTES ||
           fail(error, CUIMG_ERROR_UNSUPPORTED,
                "%s cannot hold over 2 GiB; add the step resize or crop, or write .png", format);
}

bool check_bmp(struct shape shape, const struct write_options *options, cuimg_error *error) {
    const int64_t row_size = round_up(shape.width * (has_alpha(shape.layout.channels) ? 4 : 3), 4);
    return check_samples_fit("BMP", shape.layout, SAMPLE_U8, error) &&
           check_raster("BMP", row_size * shape.height, error);
}

bool write_bmp(struct row_source *rows, const struct metadata *metadata,
               const struct write_options *options, struct sink *sink, struct pool *pool,
               cuimg_error *error) {
    /* BMP has no gray with alpha, and stb would drop the alpha. */
    const int channels = rows->shape.layout.channels;
    return write_with_stb(stbi_write_bmp_to_func, has_alpha(channels) ? 4 : channels, rows, sink,
                          error);
}

bool check_tga(struct shape shape, const struct write_options *options, cuimg_error *error) {
    return check_samples_fit("TGA", shape.layout, SAMPLE_U8, error) &&
           check_sides_fit("TGA", shape, UINT16_MAX, error) &&
           check_raster("TGA", row_bytes(shape) * shape.height, error);
}

bool write_tga(struct row_source *rows, const struct metadata *metadata,
               const struct write_options *options, struct sink *sink, struct pool *pool,
               cuimg_error *error) {
    return write_with_stb(stbi_write_tga_to_func, rows->shape.layout.channels, rows, sink, error);
}
