/* Host allocation with checked sizes. Everything here is released with free(). */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include "core/error.h"

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
/* The structure of which `pointer` is that member. */
#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

enum { CACHE_LINE = 64, HUGE_PAGE_BYTES = 2 << 20 };

/* Room for `count` items, on a cache line. */
void *allocate(size_t count, size_t item_size, cuimg_error *error);
void *allocate_zeroed(size_t count, size_t item_size, cuimg_error *error);

/* Bytes that someone else owns. */
struct bytes {
    const uint8_t *data;
    size_t size;
};

/* Bytes that grow. All zero is an empty buffer. */
struct buffer {
    uint8_t *data;
    size_t size, capacity;
};

/* Makes room for `extra` bytes after the present ones. */
bool buffer_reserve(struct buffer *buffer, size_t extra, cuimg_error *error);
bool buffer_append(struct buffer *buffer, const void *data, size_t size, cuimg_error *error);
void buffer_free(struct buffer *buffer);

static inline struct bytes buffer_bytes(const struct buffer *buffer) {
    return (struct bytes){buffer->data, buffer->size};
}
