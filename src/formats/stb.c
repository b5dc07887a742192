#include "formats/stb.h"

#include <limits.h>

#include <stb_image_write.h>

#include "formats/refusals.h"

/* stb counts a file's bytes in an int. This leaves room for the header. */
static const int64_t MAX_RASTER_BYTES = INT_MAX - 1024;

typedef int stb_writer(stbi_write_func *emit, void *context, int width, int height, int channels,
                       const void *pixels);

/* stb has no way to hear of a failed write, so this remembers it. */
struct output {
    struct sink *sink;
    cuimg_error *error;
    bool ok;
};

static void emit(void *context, void *data, int size) {
    struct output *output = context;
    output->ok = output->ok && sink_write(output->sink, data, (size_t)size, output->error);
}

/* BMP has no gray with alpha, and stb would drop the alpha. Works from the end, in place. */
static void gray_alpha_to_rgba(uint8_t *pixels, int64_t count) {
    for (int64_t i = count - 1; i >= 0; i--) {
        const uint8_t gray = pixels[2 * i], alpha = pixels[2 * i + 1];
        pixels[4 * i] = pixels[4 * i + 1] = pixels[4 * i + 2] = gray;
        pixels[4 * i + 3] = alpha;
    }
}

/* Both formats start with the bottom row, so the image is loaded whole. */
static bool write_with_stb(stb_writer *writer, int channels, struct row_source *rows,
                           struct sink *sink, cuimg_error *error) {
    const struct shape shape = rows->shape;
    uint8_t *pixels = allocate((size_t)(shape.width * shape.height), (size_t)channels, error);
    const struct view whole = whole_view(shape, pixels, row_bytes(shape));
    struct output output = {sink, error, pixels && rows->read(rows, &whole, error)};
    if (output.ok) {
        if (channels != shape.layout.channels)
            gray_alpha_to_rgba(pixels, shape.width * shape.height);
        writer(emit, &output, (int)shape.width, (int)shape.height, channels, pixels);
    }
    free(pixels);
    return output.ok;
}

static bool check_raster(const char *format, int64_t bytes, cuimg_error *error) {
    return bytes <= MAX_RASTER_BYTES ||
           fail(error, CUIMG_ERROR_UNSUPPORTED,
                "%s cannot hold over 2 GiB; add the step resize or crop, or write .png", format);
}

static bool check_bmp(struct shape shape, const struct write_options *options, cuimg_error *error) {
    const int64_t row_size = round_up(shape.width * (has_alpha(shape.layout.channels) ? 4 : 3), 4);
    return check_samples_fit("BMP", shape.layout, SAMPLE_U8, error) &&
           check_raster("BMP", row_size * shape.height, error);
}

static bool write_bmp(struct row_source *rows, const struct metadata *metadata,
                      const struct write_options *options, struct sink *sink, struct pool *pool,
                      cuimg_error *error) {
    const int channels = rows->shape.layout.channels;
    return write_with_stb(stbi_write_bmp_to_func, has_alpha(channels) ? 4 : channels, rows, sink,
                          error);
}

static bool check_tga(struct shape shape, const struct write_options *options, cuimg_error *error) {
    return check_samples_fit("TGA", shape.layout, SAMPLE_U8, error) &&
           check_sides_fit("TGA", shape, UINT16_MAX, error) &&
           check_raster("TGA", row_bytes(shape) * shape.height, error);
}

static bool write_tga(struct row_source *rows, const struct metadata *metadata,
                      const struct write_options *options, struct sink *sink, struct pool *pool,
                      cuimg_error *error) {
    return write_with_stb(stbi_write_tga_to_func, rows->shape.layout.channels, rows, sink, error);
}

const struct format bmp_format = {
    .name = "bmp", .writes_whole = true, .check = check_bmp, .write = write_bmp};
const struct format tga_format = {
    .name = "tga", .writes_whole = true, .check = check_tga, .write = write_tga};
