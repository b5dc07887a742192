#include "formats/png/ancillary.h"

#include "formats/bytes.h"
#include "formats/png/inflate.h"
#include "formats/png/text.h"

static bool read_profile(struct metadata *metadata, const struct png_chunk *chunk,
                         cuimg_error *error) {
    if (metadata->png_profile.size > 0)
        return true;
    struct buffer profile = {0};
    /* The name is followed by one byte for the method of compression. */
    const bool ok =
        inflate_chunk(&profile, chunk, bytes_after(after_keyword(chunk->data), 1), error) &&
        (profile.size > 0 || refuse_chunk(chunk, error));
    return replace_buffer(&metadata->profile, &profile, ok) &&
           append_bytes(&metadata->png_profile, chunk->whole, error);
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

bool read_ancillary_chunk(struct metadata *metadata, const struct png_chunk *chunk,
                          bool after_pixels, cuimg_warnings *warnings, cuimg_error *error) {
    if (chunk_is(chunk, "eXIf")) {
        /* It overrules a copy in a text chunk. */
        metadata->exif.data.size = 0;
        return append_bytes(&metadata->exif.data, chunk->data, error);
    }
    if (chunk_is(chunk, "tEXt") || chunk_is(chunk, "zTXt") || chunk_is(chunk, "iTXt"))
        return read_text_chunk(metadata, chunk, warnings, error) ||
               leave_out_damaged(DAMAGED_COMMENT, "text", warnings, error);
    if (chunk_is(chunk, "pHYs"))
        read_resolution(metadata, chunk->data);
    metadata->has_credentials |= chunk_is(chunk, "caBX");
    if (after_pixels)
        return true;
    if (chunk_is(chunk, "iCCP"))
        return read_profile(metadata, chunk, error) ||
               leave_out_damaged(DAMAGED_PROFILE, "the ICC profile", warnings, error);
    colour_tag_add(&metadata->colour_tags, chunk->type, chunk->data, warnings);
    return true;
}
