/* What the parsers and writers share: runs of bytes, and the integers in them. */
#pragma once

#include <string.h>

#include "core/memory.h"

/* A string literal without its final NUL. It may hold others. */
#define LITERAL_BYTES(text) ((struct bytes){(const uint8_t *)(text), sizeof(text) - 1})

/* What follows the first `count` bytes; empty if there are fewer. */
static inline struct bytes bytes_after(struct bytes bytes, size_t count) {
    return count < bytes.size ? (struct bytes){bytes.data + count, bytes.size - count}
                              : (struct bytes){bytes.data, 0};
}

static inline bool starts_with(struct bytes bytes, struct bytes start) {
    return bytes.size >= start.size && memcmp(bytes.data, start.data, start.size) == 0;
}

/* Drops `start` from the front of the bytes, if it is there. */
static inline bool take_prefix(struct bytes *bytes, struct bytes start) {
    const bool found = starts_with(*bytes, start);
    if (found)
        *bytes = bytes_after(*bytes, start.size);
    return found;
}

static inline bool contains(struct bytes bytes, struct bytes part) {
    return bytes.size >= part.size && memmem(bytes.data, bytes.size, part.data, part.size);
}

static inline struct bytes bytes_between(const uint8_t *start, const uint8_t *end) {
    return (struct bytes){start, (size_t)(end - start)};
}

static inline const uint8_t *end_of(struct bytes bytes) {
    return bytes.data + bytes.size;
}

static inline struct bytes text_bytes(const char *text) {
    return (struct bytes){(const uint8_t *)text, strlen(text)};
}

static inline bool same_bytes(struct bytes a, struct bytes b) {
    return a.size == b.size && (a.size == 0 || starts_with(a, b));
}

static inline bool starts_with_any(struct bytes bytes, const char *const *starts, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (starts_with(bytes, text_bytes(starts[i])))
            return true;
    return false;
}

/* Writers often end a text as C does. */
static inline struct bytes without_final_zeros(struct bytes bytes) {
    while (bytes.size > 0 && bytes.data[bytes.size - 1] == 0)
        bytes.size--;
    return bytes;
}

static inline bool append_bytes(struct buffer *buffer, struct bytes bytes, cuimg_error *error) {
    return buffer_append(buffer, bytes.data, bytes.size, error);
}

/* Ends the building of `fresh`, which replaces `old` if all went well. Returns `ok`. */
static inline bool replace_buffer(struct buffer *old, struct buffer *fresh, bool ok) {
    buffer_free(ok ? old : fresh);
    if (ok)
        *old = *fresh;
    return ok;
}

static inline uint64_t load_integer(const uint8_t *from, int size, bool big_endian) {
    uint64_t value = 0;
    for (int i = 0; i < size; i++)
        value = value << 8 | from[big_endian ? i : size - 1 - i];
    return value;
}

static inline void store_integer(uint8_t *to, uint64_t value, int size, bool big_endian) {
    for (int i = 0; i < size; i++)
        to[big_endian ? size - 1 - i : i] = (uint8_t)(value >> 8 * i);
}

static inline uint32_t load_big_endian(const uint8_t *from, int size) {
    return (uint32_t)load_integer(from, size, true);
}

static inline void store_big_endian(uint8_t *to, uint32_t value, int size) {
    store_integer(to, value, size, true);
}

static inline uint32_t load_little_endian(const uint8_t *from, int size) {
    return (uint32_t)load_integer(from, size, false);
}

/* Returns the end of what it wrote. */
static inline uint8_t *put_little_endian(uint8_t *to, uint64_t value, int size) {
    store_integer(to, value, size, false);
    return to + size;
}
