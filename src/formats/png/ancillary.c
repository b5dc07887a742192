#include "formats/png/ancillary.h"

#include "formats/metadata/exif.h"
#include "formats/png/inflate.h"
#include "formats/png/text.h"

static bool has_chunk(const struct buffer *chunks, const char *type, cuimg_error *error) {
    struct chunk chunk;
    for (struct bytes rest = buffer_bytes(chunks); rest.size && take_chunk(&rest, &chunk, error);)
        if (chunk_is(&chunk, type))
            return true;
    return false;
}

static bool read_profile(struct metadata *metadata, const struct chunk *chunk, cuimg_error *error) {
    /* The name is followed by one byte for the method of compression. */
    return inflate_chunk(&metadata->profile, chunk, bytes_after(after_keyword(chunk->data), 1),
                         error) &&
           (metadata->profile.size > 0 || refuse_chunk(chunk, error)) &&
           buffer_append(&metadata->png_profile, chunk->whole.data, chunk->whole.size, error);
}

static void read_resolution(struct metadata *metadata, struct bytes data) {
    if (data.size != PHYS_BYTES)
        return;
    const struct resolution resolution = {load_big_endian(data.data + PHYS_X, 4),
                                          load_big_endian(data.data + PHYS_Y, 4),
                                          data.data[PHYS_IN_METRES] != 1};
    if (resolution.x > 0 && resolution.y > 0)
        metadata->resolution = resolution;
}

bool read_ancillary_chunk(struct metadata *metadata, const struct chunk *chunk, bool after_pixels,
                          cuimg_warnings *warnings, cuimg_error *error) {
    if (chunk_is(chunk, "eXIf")) {
        /* It overrules a copy in a text chunk. */
        buffer_free(&metadata->exif);
        metadata->orientation = 0;
        return exif_adopt(metadata, chunk->data, error);
    }
    if (chunk_is(chunk, "tEXt") || chunk_is(chunk, "zTXt") || chunk_is(chunk, "iTXt"))
        return read_text_chunk(metadata, chunk, error);
    if (chunk_is(chunk, "pHYs"))
        read_resolution(metadata, chunk->data);
    if (after_pixels)
        return true;
    if (chunk_is(chunk, "iCCP"))
        return metadata->profile.size > 0 || read_profile(metadata, chunk, error);
    const bool colour = chunk_is(chunk, "sRGB") || chunk_is(chunk, "gAMA") ||
                        chunk_is(chunk, "cHRM") || chunk_is(chunk, "cICP");
    return !colour || has_chunk(&metadata->png_colour, chunk->type, error) ||
           buffer_append(&metadata->png_colour, chunk->whole.data, chunk->whole.size, error);
}
