#include "formats/webp/webp.h"

#include <errno.h>

#include <string.h>
#include <webp/decode.h>
#include <webp/encode.h>

#include "formats/refusals.h"
#include "formats/webp/container.h"
#include "formats/webp/reader.h"
#include "formats/whole.h"

/* At their peak, for each pixel of a photograph: the rows, libwebp's copy, and its work. */
enum { LOSSY_PIXEL_BYTES = 10, LOSSLESS_PIXEL_BYTES = 36 };

static uint64_t encoding_bytes(struct shape shape, const struct write_options *options) {
    /* A lossy picture's alpha is coded as a lossless one. */
    const bool heavy = options->lossless || has_alpha(shape.layout.channels);
    return (uint64_t)(shape.width * shape.height) *
           (heavy ? LOSSLESS_PIXEL_BYTES : LOSSY_PIXEL_BYTES);
}

static bool check_webp(struct shape shape, const struct write_options *options,
                       cuimg_error *error) {
    return check_samples_fit("WebP", shape.layout, SAMPLE_U8, error) &&
           check_sides_fit("WebP", shape, MAX_WEBP_SIDE, error) &&
           (options->lossless || check_may_lose("WebP", options->labels, error));
}

static bool import_rows(WebPPicture *picture, struct row_source *rows, cuimg_error *error) {
    const int channels = has_alpha(rows->shape.layout.channels) ? 4 : 3;
    uint8_t *pixels = load_whole(rows, channels, error);
    if (!pixels)
        return false;
    const bool ok = (channels == 4 ? WebPPictureImportRGBA : WebPPictureImportRGB)(
        picture, pixels, picture->width * channels);
    free(pixels);
    return ok || fail(error, CUIMG_ERROR_MEMORY, "out of memory in libwebp");
}

/* Whether the file gives back what is coded without loss: all of the picture, or its alpha. */
static bool decodes_to(const WebPMemoryWriter *made, const WebPPicture *picture) {
    uint8_t *bgra = WebPDecodeBGRA(made->mem, made->size, NULL, NULL);
    const size_t width = (size_t)picture->width;
    bool same = bgra;
    for (size_t y = 0; same && y < (size_t)picture->height; y++) {
        const uint8_t *row = bgra + 4 * width * y;
        if (picture->use_argb)
            same = memcmp(row, picture->argb + y * (size_t)picture->argb_stride, 4 * width) == 0;
        else if (picture->a)
            for (size_t x = 0; x < width; x++)
                same &= row[4 * x + 3] == picture->a[y * (size_t)picture->a_stride + x];
    }
    WebPFree(bgra);
    return same;
}

/* libwebp 1.2 carries on after some failed allocations, and reports success for a broken file. Only
 * errno hints at it, so libwebp's second thread stays off. It is no proof: a malloc that succeeds
 * at its second try leaves ENOMEM too. */
static bool encode(const WebPConfig *config, WebPPicture *picture, cuimg_error *error) {
    errno = 0;
    if (WebPEncode(config, picture) &&
        (errno != ENOMEM || decodes_to(picture->custom_ptr, picture)))
        return true;
    const WebPEncodingError code = picture->error_code;
    if (code == VP8_ENC_ERROR_PARTITION0_OVERFLOW || code == VP8_ENC_ERROR_PARTITION_OVERFLOW)
        return fail(error, CUIMG_ERROR_UNSUPPORTED,
                    "lossy WebP cannot hold this much detail; lower the quality, add the step "
                    "resize, or write .png");
    /* The settings and sizes are checked, and the output is memory too. */
    return fail(error, CUIMG_ERROR_MEMORY, "out of memory in libwebp");
}

static bool write_webp(struct row_source *rows, const struct metadata *metadata,
                       const struct write_options *options, struct sink *sink, struct pool *pool,
                       cuimg_error *error) {
    WebPConfig config;
    WebPPicture picture;
    if (!WebPConfigInit(&config) || !WebPPictureInit(&picture))
        return fail(error, CUIMG_ERROR_UNSUPPORTED, "libwebp is not the version built for");
    /* Without `exact`, it changes the colours of transparent pixels. */
    picture.use_argb = config.lossless = config.exact = options->lossless;
    if (!options->lossless)
        config.quality = (float)options->quality;
    WebPMemoryWriter made;
    WebPMemoryWriterInit(&made);
    picture.width = (int)rows->shape.width;
    picture.height = (int)rows->shape.height;
    picture.writer = WebPMemoryWrite;
    picture.custom_ptr = &made;
    const bool ok =
        import_rows(&picture, rows, error) && encode(&config, &picture, error) &&
        write_webp_file(sink, (struct bytes){made.mem, made.size}, rows->shape, metadata, error);
    WebPPictureFree(&picture);
    WebPMemoryWriterClear(&made);
    return ok;
}

const struct format webp_format = {.name = "webp",
                                   .room = &webp_room,
                                   .recognises = has_webp_signature,
                                   .open = open_webp,
                                   .check = check_webp,
                                   .write = write_webp,
                                   .encoding_bytes = encoding_bytes};
