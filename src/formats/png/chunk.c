#include "formats/png/chunk.h"

#include <isa-l/crc.h>

static bool is_letter(uint8_t byte) {
    return (byte >= 'A' && byte <= 'Z') || (byte >= 'a' && byte <= 'z');
}

bool take_chunk(struct bytes *rest, struct png_chunk *chunk, cuimg_error *error) {
    if (rest->size < CHUNK_OVERHEAD)
        return fail(error, CUIMG_ERROR_CORRUPT, "truncated: the file ends before its IEND chunk");
    const uint32_t length = load_big_endian(rest->data, CHUNK_FIELD_BYTES);
    const uint8_t *type = rest->data + CHUNK_FIELD_BYTES;
    for (int i = 0; i < CHUNK_FIELD_BYTES; i++) {
        if (!is_letter(type[i]) || length > MAX_CHUNK_LENGTH)
            return fail(error, CUIMG_ERROR_CORRUPT, "the length or type of a chunk is corrupt");
        chunk->type[i] = (char)type[i];
    }
    chunk->type[CHUNK_FIELD_BYTES] = '\0';
    if (length > rest->size - CHUNK_OVERHEAD)
        return fail(error, CUIMG_ERROR_CORRUPT, "truncated: the file ends within its %s chunk",
                    chunk->type);
    chunk->data = (struct bytes){type + CHUNK_FIELD_BYTES, length};
    chunk->whole = (struct bytes){rest->data, (size_t)length + CHUNK_OVERHEAD};
    *rest = bytes_after(*rest, chunk->whole.size);
    return true;
}

uint32_t chunk_crc(const char type[4], struct bytes data) {
    const uint32_t crc = crc32_gzip_refl(0, (const uint8_t *)type, CHUNK_FIELD_BYTES);
    return data.size > 0 ? crc32_gzip_refl(crc, data.data, data.size) : crc;
}

bool check_chunk_crc(const struct png_chunk *chunk, cuimg_error *error) {
    return stored_crc(chunk) == chunk_crc(chunk->type, chunk->data) ||
           fail(error, CUIMG_ERROR_CORRUPT, "the %s chunk fails its CRC checksum", chunk->type);
}

bool refuse_chunk(const struct png_chunk *chunk, cuimg_error *error) {
    return fail(error, CUIMG_ERROR_CORRUPT, "the %s chunk is malformed", chunk->type);
}

struct bytes after_keyword(struct bytes data) {
    return bytes_after(data, strnlen((const char *)data.data, data.size) + 1);
}
