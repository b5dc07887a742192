#include "formats/webp/reader.h"

#include <errno.h>
#include <string.h>

#include <webp/decode.h>

#include "formats/admission.h"
#include "formats/webp/container.h"

/* What libwebp holds for each pixel of a lossless picture, or of a lossy one's alpha. */
enum { LOSSLESS_PIXEL_BYTES = 4, LOSSY_FORMAT = 1 };

struct webp_reader {
    struct row_source rows;
    struct webp_frame frame;
    struct image canvas; /* unless the first read takes every row */
};

static bool check_status(VP8StatusCode status, cuimg_error *error) {
    if (status == VP8_STATUS_OK)
        return true;
    if (status == VP8_STATUS_OUT_OF_MEMORY)
        return fail(error, CUIMG_ERROR_MEMORY, "out of memory in libwebp");
    if (status == VP8_STATUS_NOT_ENOUGH_DATA || status == VP8_STATUS_SUSPENDED)
        return fail(error, CUIMG_ERROR_CORRUPT, "truncated: the WebP's pixels end too soon");
    return fail(error, CUIMG_ERROR_CORRUPT, "the WebP is damaged: libwebp cannot decode it");
}

static bool decode_frame(const struct webp_reader *reader, const struct view *canvas,
                         cuimg_error *error) {
    const struct shape shape = reader->rows.shape;
    const struct webp_frame *frame = &reader->frame;
    WebPDecoderConfig config;
    if (!WebPInitDecoderConfig(&config))
        return fail(error, CUIMG_ERROR_UNSUPPORTED, "libwebp is not the version built for");
    if (!check_status(WebPGetFeatures(frame->coded.data, frame->coded.size, &config.input), error))
        return false;
    const int64_t width = config.input.width, height = config.input.height;
    if (frame->x + width > shape.width || frame->y + height > shape.height)
        return fail(error, CUIMG_ERROR_CORRUPT, "the WebP is damaged: a frame leaves the canvas");
    for (int64_t y = 0; (width < shape.width || height < shape.height) && y < shape.height; y++)
        memset(view_row(canvas, y), 0, (size_t)row_bytes(shape));
    const int channels = shape.layout.channels;
    config.output.colorspace = has_alpha(channels) ? MODE_RGBA : MODE_RGB;
    config.output.is_external_memory = 1;
    config.output.u.RGBA =
        (WebPRGBABuffer){view_row(canvas, frame->y) + frame->x * channels, (int)canvas->pitch,
                         (size_t)((height - 1) * canvas->pitch + width * channels)};
    /* libwebp takes some failed allocations for damage. */
    errno = 0;
    const VP8StatusCode status = WebPDecode(frame->coded.data, frame->coded.size, &config);
    return check_status(
        status != VP8_STATUS_OK && errno == ENOMEM ? VP8_STATUS_OUT_OF_MEMORY : status, error);
}

static bool read_rows(struct row_source *source, const struct view *band, cuimg_error *error) {
    struct webp_reader *reader = (struct webp_reader *)source;
    if (row_count(band->rows) == source->shape.height && band->pitch == row_bytes(source->shape))
        return decode_frame(reader, band, error);
    if (band->rows.first == 0 && !(image_create(&reader->canvas, source->shape, error) &&
                                   decode_frame(reader, &reader->canvas.view, error)))
        return false;
    copy_rows(band, &reader->canvas.view, row_bytes(source->shape));
    return true;
}

static void close_rows(struct row_source *source) {
    image_free(&((struct webp_reader *)source)->canvas);
    free(source);
}

/* All of the chunks are needed, since metadata follows the pixels. */
bool open_webp(struct decoder *decoder, struct input *input, const struct read_options *options,
               struct pool *pool, cuimg_error *error) {
    WebPBitstreamFeatures features;
    if (!check_status(WebPGetFeatures(input->loaded.data, input->loaded.size, &features), error) ||
        !check_dimensions(features.width, features.height, options->max_pixels, error))
        return false;
    struct webp_reader *reader = allocate(1, sizeof *reader, error);
    if (!reader)
        return false;
    const struct shape shape = {features.width, features.height,
                                make_layout(features.has_alpha ? 4 : 3, SAMPLE_U8)};
    *reader =
        (struct webp_reader){.rows = {.shape = shape, .read = read_rows, .close = close_rows}};
    decoder->rows = &reader->rows;
    decoder->stored_bits = 8;
    decoder->metadata.width = shape.width;
    decoder->metadata.height = shape.height;
    const bool only_lossy = features.format == LOSSY_FORMAT && !features.has_alpha;
    decoder->held_bytes =
        (uint64_t)(shape.width * shape.height) *
        (uint64_t)(shape.layout.channels + (only_lossy ? 0 : LOSSLESS_PIXEL_BYTES));
    return load_rest(decoder, shape, input, options, error) && load_for_header(input, error) &&
           parse_webp(&reader->frame, &decoder->metadata, input->loaded, options, error);
}
