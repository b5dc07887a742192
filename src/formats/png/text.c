#include "formats/png/text.h"

#include "formats/metadata/exif.h"
#include "formats/png/inflate.h"

#define XMP_KEYWORD LITERAL_BYTES("XML:com.adobe.xmp\0")
/* ImageMagick's way to store EXIF, XMP and Photoshop's resources: as hexadecimal text. */
#define RAW_PROFILE_KEYWORD "Raw profile type "

/* The chunk's text as it is stored. */
static struct bytes stored_text(const struct chunk *chunk, bool *compressed) {
    const struct bytes rest = after_keyword(chunk->data);
    *compressed = chunk_is(chunk, "zTXt");
    if (!chunk_is(chunk, "iTXt"))
        return bytes_after(rest, *compressed);
    /* A flag and a method of compression, a language, and the keyword in that language. */
    *compressed = rest.size > 0 && rest.data[0] != 0;
    return after_keyword(after_keyword(bytes_after(rest, 2)));
}

static int hex_digit(uint8_t byte) {
    if (byte >= '0' && byte <= '9')
        return byte - '0';
    const int letter = byte - (byte >= 'a' ? 'a' : 'A');
    return letter >= 0 && letter < 6 ? 10 + letter : -1;
}

/* Decodes in place. The digits follow three lines: an empty one, a name and a length. */
static void decode_raw_profile(struct buffer *text) {
    enum { HEADER_LINES = 3 };
    size_t digits = 0;
    for (size_t i = 0, lines = 0; i < text->size; i++) {
        const int digit = lines >= HEADER_LINES ? hex_digit(text->data[i]) : -1;
        lines += text->data[i] == '\n';
        if (digit >= 0) {
            text->data[digits / 2] = (uint8_t)(text->data[digits / 2] << 4 | digit);
            digits++;
        }
    }
    text->size = digits / 2;
}

static bool read_raw_exif(struct metadata *metadata, const struct chunk *chunk,
                          cuimg_error *error) {
    bool compressed;
    const struct bytes stored = stored_text(chunk, &compressed);
    struct buffer text = {0};
    bool ok = compressed ? inflate_chunk(&text, chunk, stored, error)
                         : buffer_append(&text, stored.data, stored.size, error);
    if (ok) {
        decode_raw_profile(&text);
        ok = exif_adopt(metadata, buffer_bytes(&text), error);
    }
    buffer_free(&text);
    return ok;
}

/* XMP's own rules have it uncompressed, so what is not cannot be vouched for. */
static bool xmp_may_hold_preview(const struct chunk *chunk) {
    bool compressed;
    const struct bytes text = stored_text(chunk, &compressed);
    /* The second is how a JPEG starts in Base64. */
    return compressed || contains(text, LITERAL_BYTES("Thumbnails")) ||
           contains(text, LITERAL_BYTES("/9j/"));
}

bool read_text_chunk(struct metadata *metadata, const struct chunk *chunk, cuimg_error *error) {
    struct bytes name = chunk->data;
    if (take_prefix(&name, LITERAL_BYTES(RAW_PROFILE_KEYWORD))) {
        const bool exif = starts_with(name, LITERAL_BYTES("exif\0")) ||
                          starts_with(name, LITERAL_BYTES("APP1\0"));
        return !exif || metadata->exif.size > 0 || read_raw_exif(metadata, chunk, error);
    }
    return (starts_with(chunk->data, XMP_KEYWORD) && xmp_may_hold_preview(chunk)) ||
           buffer_append(&metadata->png_text, chunk->whole.data, chunk->whole.size, error);
}

/* The value is an attribute's, after =", or an element's, after >. */
static void reset_orientation_values(uint8_t *text, const uint8_t *end) {
    const struct bytes name = LITERAL_BYTES("tiff:Orientation");
    while ((text = memmem(text, (size_t)(end - text), name.data, name.size))) {
        for (text += name.size; text < end && *text && strchr("=\"'> ", *text);)
            text++;
        if (text < end && *text >= '2' && *text <= '8')
            *text = '1';
    }
}

void reset_xmp_orientation(struct buffer *text_chunks) {
    struct chunk chunk;
    cuimg_error unused; /* the chunks were whole when they were kept */
    for (struct bytes rest = buffer_bytes(text_chunks);
         rest.size > 0 && take_chunk(&rest, &chunk, &unused);) {
        if (!starts_with(chunk.data, XMP_KEYWORD))
            continue;
        uint8_t *data = text_chunks->data + (chunk.data.data - text_chunks->data);
        reset_orientation_values(data, data + chunk.data.size);
        store_big_endian(data + chunk.data.size, chunk_crc(chunk.type, chunk.data),
                         CHUNK_FIELD_BYTES);
    }
}
