/* A PNG is a signature and a run of chunks: each a length, a type, data and a CRC. */
#pragma once

#include "formats/bytes.h"

#define PNG_SIGNATURE "\x89PNG\r\n\x1a\n"

enum {
    CHUNK_FIELD_BYTES = 4, /* of the length, of the type and of the CRC */
    CHUNK_OVERHEAD = 3 * CHUNK_FIELD_BYTES,
    MAX_CHUNK_LENGTH = INT32_MAX,
};

/* IHDR's fields. */
enum {
    IHDR_WIDTH = 0,
    IHDR_HEIGHT = 4,
    IHDR_DEPTH = 8,
    IHDR_COLOUR_TYPE,
    IHDR_COMPRESSION,
    IHDR_FILTERING,
    IHDR_INTERLACING,
    IHDR_BYTES
};

/* The signature and the IHDR chunk. */
enum { PNG_HEADER_BYTES = sizeof PNG_SIGNATURE - 1 + CHUNK_OVERHEAD + IHDR_BYTES };

/* The bits of a colour type. */
enum { USES_PALETTE = 1, USES_COLOUR = 2, USES_ALPHA = 4, INDEXED = USES_PALETTE | USES_COLOUR };

/* pHYs's fields. */
enum { PHYS_X = 0, PHYS_Y = 4, PHYS_IN_METRES = 8, PHYS_BYTES };

struct png_chunk {
    char type[CHUNK_FIELD_BYTES + 1];
    struct bytes data, whole;
};

static inline bool chunk_is(const struct png_chunk *chunk, const char *type) {
    return memcmp(chunk->type, type, CHUNK_FIELD_BYTES) == 0;
}

static inline uint32_t stored_crc(const struct png_chunk *chunk) {
    return load_big_endian(chunk->data.data + chunk->data.size, CHUNK_FIELD_BYTES);
}

/* Takes a chunk from the front of `rest`, without looking at its CRC. */
bool take_chunk(struct bytes *rest, struct png_chunk *chunk, cuimg_error *error);

uint32_t chunk_crc(const char type[4], struct bytes data);
bool check_chunk_crc(const struct png_chunk *chunk, cuimg_error *error);

/* Sets the error for a chunk whose content is not what its type calls for. */
bool refuse_chunk(const struct png_chunk *chunk, cuimg_error *error);

/* What follows the first NUL, which ends a keyword; empty without one. */
struct bytes after_keyword(struct bytes data);
