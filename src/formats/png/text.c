#include "formats/png/text.h"

#include <stdio.h>

#include "formats/metadata/comments.h"
#include "formats/metadata/preview.h"
#include "formats/png/container.h"
#include "formats/png/inflate.h"

#define XMP_KEYWORD "XML:com.adobe.xmp"
#define COMMENT_KEYWORD "Comment"
/* ImageMagick's way to store other metadata, which ExifTool and Exiv2 share: as hexadecimal text,
 * after three lines: an empty one, a name and a length. */
#define RAW_PROFILE_KEYWORD "Raw profile type "
/* In iTXt: the keyword's end, no compression, its method, no language and no translated keyword. */
#define PLAIN_UTF8 "\0\0\0\0\0"

enum { RAW_HEADER_LINES = 3, RAW_BYTES_PER_LINE = 36 };

/* Gives the chunk's text, which is in `inflated` if it was compressed. */
static bool unpack(const struct png_chunk *chunk, struct buffer *inflated, struct bytes *text,
                   cuimg_error *error) {
    *text = after_keyword(chunk->data);
    bool compressed = chunk_is(chunk, "zTXt");
    if (chunk_is(chunk, "iTXt")) {
        compressed = text->size > 0 && text->data[0] != 0;
        *text = after_keyword(after_keyword(bytes_after(*text, 2)));
    } else {
        *text = bytes_after(*text, compressed);
    }
    if (!compressed)
        return true;
    const bool ok = inflate_chunk(inflated, chunk, *text, error);
    *text = buffer_bytes(inflated);
    return ok;
}

static int hex_digit(uint8_t byte) {
    if (byte >= '0' && byte <= '9')
        return byte - '0';
    const int letter = byte - (byte >= 'a' ? 'a' : 'A');
    return letter >= 0 && letter < 6 ? 10 + letter : -1;
}

static bool decode_raw_profile(struct buffer *profile, struct bytes text, cuimg_error *error) {
    if (!buffer_reserve(profile, text.size / 2, error))
        return false;
    int high = -1;
    for (size_t i = 0, lines = 0; i < text.size; i++) {
        const int digit = lines >= RAW_HEADER_LINES ? hex_digit(text.data[i]) : -1;
        lines += text.data[i] == '\n';
        if (digit < 0)
            continue;
        if (high >= 0)
            profile->data[profile->size++] = (uint8_t)(high << 4 | digit);
        high = high < 0 ? digit : -1;
    }
    return true;
}

static struct buffer *place_of_raw_profile(struct metadata *metadata, struct bytes name) {
    const struct {
        const char *name;
        struct buffer *place;
    } kinds[] = {{"exif", &metadata->exif.data}, {"APP1", &metadata->exif.data},
                 {"xmp", &metadata->xmp.packet}, {"iptc", &metadata->more_iptc},
                 {"8bim", &metadata->iptc},      {"icc", &metadata->profile},
                 {"icm", &metadata->profile}};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (same_bytes(name, text_bytes(kinds[i].name)))
            return kinds[i].place;
    return NULL;
}

/* These are often copies, so the first of a kind stands. */
static bool read_raw_profile(struct metadata *metadata, struct bytes name, struct bytes text,
                             cuimg_warnings *warnings, cuimg_error *error) {
    struct buffer *place = place_of_raw_profile(metadata, name);
    if (!place)
        warning_add(warnings, "unknown metadata",
                    "a raw profile of unknown type could hold a preview, and is left out");
    return !place || place->size > 0 || decode_raw_profile(place, text, error);
}

static bool append_latin1(struct buffer *utf8, struct bytes text, cuimg_error *error) {
    if (!buffer_reserve(utf8, 2 * text.size, error))
        return false;
    for (size_t i = 0; i < text.size; i++) {
        const uint8_t byte = text.data[i];
        if (byte >= 0x80)
            utf8->data[utf8->size++] = 0xc0 | byte >> 6;
        utf8->data[utf8->size++] = byte >= 0x80 ? byte & 0xbf : byte;
    }
    return true;
}

static bool read_comment(struct metadata *metadata, const struct png_chunk *chunk,
                         struct bytes keyword, struct bytes text, cuimg_error *error) {
    if (is_encoded_picture(text) || holds_jpeg(text))
        return true;
    /* Many small chunks could otherwise inflate to any size. */
    if (text.size > chunk->data.size &&
        metadata->comments.size + text.size > MAX_INFLATED_CHUNK_BYTES)
        return fail(error, CUIMG_ERROR_LIMIT, "the chunks inflate to over the limit of %d MiB",
                    MAX_INFLATED_CHUNK_BYTES >> 20);
    struct buffer line = {0};
    const bool ok = (same_bytes(keyword, LITERAL_BYTES(COMMENT_KEYWORD)) ||
                     (append_latin1(&line, keyword, error) &&
                      append_bytes(&line, LITERAL_BYTES(": "), error))) &&
                    (chunk_is(chunk, "iTXt") ? append_bytes : append_latin1)(&line, text, error) &&
                    comment_add(&metadata->comments,
                                (struct comment){buffer_bytes(&line), chunk->whole}, error);
    buffer_free(&line);
    return ok;
}

static bool read_text(struct metadata *metadata, const struct png_chunk *chunk, struct bytes text,
                      cuimg_warnings *warnings, cuimg_error *error) {
    struct bytes keyword = {chunk->data.data,
                            strnlen((const char *)chunk->data.data, chunk->data.size)};
    if (keyword.size == 0 || keyword.size == chunk->data.size)
        return refuse_chunk(chunk, error);
    if (take_prefix(&keyword, LITERAL_BYTES(RAW_PROFILE_KEYWORD)))
        return read_raw_profile(metadata, keyword, text, warnings, error);
    if (same_bytes(keyword, LITERAL_BYTES(XMP_KEYWORD)))
        return metadata_add_xmp(metadata, text, warnings, error);
    return read_comment(metadata, chunk, keyword, text, error);
}

bool read_text_chunk(struct metadata *metadata, const struct png_chunk *chunk,
                     cuimg_warnings *warnings, cuimg_error *error) {
    struct buffer inflated = {0};
    struct bytes text;
    const bool ok =
        unpack(chunk, &inflated, &text, error) && read_text(metadata, chunk, text, warnings, error);
    buffer_free(&inflated);
    return ok;
}

static bool write_text(struct sink *sink, const char *type, struct bytes head, struct bytes text,
                       cuimg_error *error) {
    struct buffer data = {0};
    const bool ok = append_bytes(&data, head, error) && append_bytes(&data, text, error) &&
                    write_png_chunk(sink, type, buffer_bytes(&data), error);
    buffer_free(&data);
    return ok;
}

static bool write_iptc(struct sink *sink, struct bytes resources, cuimg_error *error) {
    enum { HEADER_ROOM = 64 };
    char *text = allocate(HEADER_ROOM + 3 * resources.size, 1, error), *end = text;
    if (!text)
        return false;
    end += snprintf(text, HEADER_ROOM, "\niptc\n%8zu", resources.size);
    for (size_t i = 0; i < resources.size; i++) {
        static const char digits[] = "0123456789abcdef";
        if (i % RAW_BYTES_PER_LINE == 0)
            *end++ = '\n';
        *end++ = digits[resources.data[i] >> 4];
        *end++ = digits[resources.data[i] & 0xf];
    }
    *end++ = '\n';
    const bool ok = write_text(sink, "tEXt", LITERAL_BYTES(RAW_PROFILE_KEYWORD "iptc\0"),
                               (struct bytes){(uint8_t *)text, (size_t)(end - text)}, error);
    free(text);
    return ok;
}

/* Other formats do not say how a comment is encoded. Latin-1 hardly ever has UTF-8's pattern. */
static bool looks_like_utf8(struct bytes text) {
    bool beyond_ascii = false;
    int awaited = 0;
    for (size_t i = 0; i < text.size; i++) {
        const uint8_t byte = text.data[i];
        if (((byte & 0xc0) == 0x80) != (awaited > 0) || byte == 0xc0 || byte == 0xc1 || byte > 0xf4)
            return false;
        awaited = awaited > 0 ? awaited - 1 : (byte >= 0xc0) + (byte >= 0xe0) + (byte >= 0xf0);
        beyond_ascii |= awaited > 0;
    }
    return beyond_ascii && awaited == 0;
}

static bool write_comment(struct sink *sink, const struct comment *comment, cuimg_error *error) {
    if (comment->png_chunk.size > 0)
        return sink_write(sink, comment->png_chunk.data, comment->png_chunk.size, error);
    const struct bytes text = without_final_zeros(comment->text);
    return looks_like_utf8(text)
               ? write_text(sink, "iTXt", LITERAL_BYTES(COMMENT_KEYWORD PLAIN_UTF8), text, error)
               : write_text(sink, "tEXt", LITERAL_BYTES(COMMENT_KEYWORD "\0"), text, error);
}

bool write_text_chunks(struct sink *sink, const struct metadata *metadata, cuimg_error *error) {
    const struct bytes xmp = buffer_bytes(&metadata->xmp.packet);
    bool ok = (xmp.size == 0 ||
               write_text(sink, "iTXt", LITERAL_BYTES(XMP_KEYWORD PLAIN_UTF8), xmp, error)) &&
              (metadata->iptc.size == 0 || write_iptc(sink, buffer_bytes(&metadata->iptc), error));
    struct comment comment;
    for (struct bytes rest = buffer_bytes(&metadata->comments);
         ok && take_comment(&rest, &comment);)
        ok = write_comment(sink, &comment, error);
    return ok;
}
