/* What the parsers of metadata share. */
#pragma once

#include "formats/bytes.h"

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
