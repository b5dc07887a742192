#include "formats/webp/container.h"

#include <webp/decode.h>

#include "formats/bytes.h"
#include "formats/metadata/exif.h"

/* A chunk is a name, a size and the data, padded to an even size. The file is one, named RIFF. */
enum { NAME_BYTES = 4, CHUNK_HEAD_BYTES = 8, FILE_HEAD_BYTES = 12 };
enum { VP8X_BYTES = 10, HAS_XMP = 0x04, HAS_EXIF = 0x08, HAS_ALPHA = 0x10, HAS_PROFILE = 0x20 };
/* An ANMF chunk gives half of its frame's x and y, and has the frame's chunks after its head. */
enum { FRAME_X = 0, FRAME_Y = 3, FRAME_HEAD_BYTES = 16 };
enum { MAX_METADATA_BYTES = 256 << 20 }; /* of each kind, so that the file stays under 4 GiB */

const struct metadata_room webp_room = {.profile = MAX_METADATA_BYTES,
                                        .exif = MAX_METADATA_BYTES,
                                        .xmp = MAX_METADATA_BYTES,
                                        .gray_as_rgb = true};

struct riff_chunk {
    struct bytes whole, data;
};

bool has_webp_signature(struct bytes start) {
    return starts_with(start, LITERAL_BYTES("RIFF")) &&
           starts_with(bytes_after(start, CHUNK_HEAD_BYTES), LITERAL_BYTES("WEBP"));
}

/* False, with nothing taken, unless a whole one is left. */
static bool take_riff_chunk(struct bytes *rest, struct riff_chunk *chunk) {
    if (rest->size < CHUNK_HEAD_BYTES)
        return false;
    const size_t size = load_little_endian(rest->data + NAME_BYTES, 4);
    if (size > rest->size - CHUNK_HEAD_BYTES)
        return false;
    *chunk = (struct riff_chunk){{rest->data, CHUNK_HEAD_BYTES + size},
                                 {rest->data + CHUNK_HEAD_BYTES, size}};
    *rest = bytes_after(*rest, chunk->whole.size + size % 2);
    return true;
}

static bool is_named(const struct riff_chunk *chunk, const char name[NAME_BYTES]) {
    return memcmp(chunk->whole.data, name, NAME_BYTES) == 0;
}

/* Empty if the chunks have no pixels. libwebp needs the byte that pads the last. */
static struct bytes find_pixels(struct bytes chunks) {
    const uint8_t *alpha = NULL, *end = end_of(chunks);
    for (struct riff_chunk chunk; take_riff_chunk(&chunks, &chunk);) {
        if (is_named(&chunk, "ALPH") && !alpha)
            alpha = chunk.whole.data;
        if (is_named(&chunk, "VP8 ") || is_named(&chunk, "VP8L"))
            return bytes_between(alpha ? alpha : chunk.whole.data,
                                 chunks.size > 0 ? chunks.data : end);
    }
    return (struct bytes){0};
}

static bool read_metadata(struct metadata *metadata, const struct riff_chunk *chunk,
                          cuimg_warnings *warnings, cuimg_error *error) {
    if (is_named(chunk, "XMP "))
        return metadata_add_xmp(metadata, chunk->data, warnings, error);
    if (is_named(chunk, "EXIF"))
        return metadata_add_exif(metadata, chunk->data, warnings, error);
    metadata->has_credentials |= is_named(chunk, "C2PA");
    return !is_named(chunk, "ICCP") || metadata->profile.size > 0 ||
           append_bytes(&metadata->profile, chunk->data, error);
}

static struct webp_frame frame_of(const struct riff_chunk *chunk) {
    if (chunk->data.size < FRAME_HEAD_BYTES)
        return (struct webp_frame){0};
    return (struct webp_frame){find_pixels(bytes_after(chunk->data, FRAME_HEAD_BYTES)),
                               2 * (int64_t)load_little_endian(chunk->data.data + FRAME_X, 3),
                               2 * (int64_t)load_little_endian(chunk->data.data + FRAME_Y, 3)};
}

bool parse_webp(struct webp_frame *frame, struct metadata *metadata, struct bytes file,
                const struct read_options *options, cuimg_error *error) {
    const size_t size = CHUNK_HEAD_BYTES + (size_t)load_little_endian(file.data + NAME_BYTES, 4);
    const bool cut = size > file.size;
    struct bytes rest =
        bytes_after((struct bytes){file.data, cut ? file.size : size}, FILE_HEAD_BYTES);
    *frame = (struct webp_frame){.coded = find_pixels(rest)};
    int64_t frames = 0;
    for (struct riff_chunk chunk; take_riff_chunk(&rest, &chunk);) {
        if (is_named(&chunk, "ANMF") && frames++ == 0)
            *frame = frame_of(&chunk);
        if (!read_metadata(metadata, &chunk, options->warnings, error))
            return false;
    }
    if (frame->coded.size == 0)
        return fail(error, CUIMG_ERROR_CORRUPT,
                    cut ? "truncated: the WebP ends before its pixels do"
                        : "the WebP is damaged: it has no whole chunk of pixels");
    /* What an animation has lost may be more frames. */
    const bool damaged = cut || rest.size > 0;
    if (frames > (damaged ? 0 : 1) && !options->first_frame)
        return fail_with_remedy(error, CUIMG_REMEDY_FIRST_FRAME, CUIMG_ERROR_UNSUPPORTED,
                                "this WebP is animated");
    if (damaged)
        warning_add(options->warnings, "damaged chunk",
                    "the WebP is cut or damaged after its pixels, and that part is left out");
    if (!metadata_finish(metadata, options->warnings, error))
        return false;
    metadata->resolution = exif_resolution(buffer_bytes(&metadata->exif.data));
    return true;
}

static size_t chunk_bytes(struct bytes data) {
    return data.size > 0 ? CHUNK_HEAD_BYTES + data.size + data.size % 2 : 0;
}

static bool write_head(struct sink *sink, const char name[NAME_BYTES], size_t size,
                       cuimg_error *error) {
    uint8_t head[CHUNK_HEAD_BYTES];
    put_little_endian(mempcpy(head, name, NAME_BYTES), size, 4);
    return sink_write(sink, head, sizeof head, error);
}

/* An empty one is left out. */
static bool write_chunk(struct sink *sink, const char name[NAME_BYTES], struct bytes data,
                        cuimg_error *error) {
    return data.size == 0 || (write_head(sink, name, data.size, error) &&
                              sink_write(sink, data.data, data.size, error) &&
                              (data.size % 2 == 0 || sink_write(sink, "", 1, error)));
}

bool write_webp_file(struct sink *sink, struct bytes made, struct shape shape,
                     const struct metadata *metadata, cuimg_error *error) {
    uint8_t bare_exif[RESOLUTION_EXIF_BYTES];
    const struct bytes profile = buffer_bytes(&metadata->profile),
                       xmp = buffer_bytes(&metadata->xmp.packet),
                       exif = metadata->exif.data.size > 0
                                  ? buffer_bytes(&metadata->exif.data)
                                  : exif_of_resolution(bare_exif, metadata->resolution);
    const size_t added = chunk_bytes(profile) + chunk_bytes(exif) + chunk_bytes(xmp);
    if (added == 0)
        return sink_write(sink, made.data, made.size, error);
    WebPBitstreamFeatures features = {0};
    WebPGetFeatures(made.data, made.size, &features);
    const int flags = (profile.size ? HAS_PROFILE : 0) | (exif.size ? HAS_EXIF : 0) |
                      (xmp.size ? HAS_XMP : 0) | (features.has_alpha ? HAS_ALPHA : 0);
    uint8_t canvas[VP8X_BYTES], *at = put_little_endian(canvas, (uint64_t)flags, 4);
    at = put_little_endian(at, (uint64_t)shape.width - 1, 3);
    put_little_endian(at, (uint64_t)shape.height - 1, 3);
    const struct bytes header = {canvas, sizeof canvas},
                       pixels = find_pixels(bytes_after(made, FILE_HEAD_BYTES));
    return write_head(sink, "RIFF", NAME_BYTES + chunk_bytes(header) + pixels.size + added,
                      error) &&
           sink_write(sink, "WEBP", NAME_BYTES, error) &&
           write_chunk(sink, "VP8X", header, error) && write_chunk(sink, "ICCP", profile, error) &&
           sink_write(sink, pixels.data, pixels.size, error) &&
           write_chunk(sink, "EXIF", exif, error) && write_chunk(sink, "XMP ", xmp, error);
}
