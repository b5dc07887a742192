#include "core/memory.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void report_exhaustion(double bytes, cuimg_error *error) {
    error_set(error, CUIMG_ERROR_MEMORY, "out of memory: could not get %.0f more bytes", bytes);
}

/* Faulting a large block in by small pages takes longer than most steps on it. Only advice. */
static void *prefer_huge_pages(void *memory, size_t size) {
    if (size >= 2 * (size_t)HUGE_PAGE_BYTES) {
        const size_t into_page = (uintptr_t)memory % (size_t)getpagesize();
        madvise((uint8_t *)memory - into_page, into_page + size, MADV_HUGEPAGE);
    }
    return memory;
}

void *allocate(size_t count, size_t item_size, cuimg_error *error) {
    size_t size;
    void *memory;
    if (__builtin_mul_overflow(count, item_size, &size) ||
        posix_memalign(&memory, CACHE_LINE, size ? size : 1) != 0) {
        report_exhaustion((double)count * (double)item_size, error);
        return NULL;
    }
    return prefer_huge_pages(memory, size);
}

void *allocate_zeroed(size_t count, size_t item_size, cuimg_error *error) {
    void *memory = allocate(count, item_size, error);
    return memory ? memset(memory, 0, count * item_size) : NULL;
}

bool buffer_reserve(struct buffer *buffer, size_t extra, cuimg_error *error) {
    if (extra <= buffer->capacity - buffer->size)
        return true;
    /* Growing by at least half keeps a run of appends linear. */
    const size_t growth = extra > buffer->size / 2 ? extra : buffer->size / 2;
    size_t capacity;
    uint8_t *data = NULL;
    if (!__builtin_add_overflow(buffer->size, growth, &capacity))
        data = realloc(buffer->data, capacity);
    if (!data) {
        report_exhaustion((double)growth, error);
        return false;
    }
    buffer->data = prefer_huge_pages(data, capacity);
    buffer->capacity = capacity;
    return true;
}

bool buffer_append(struct buffer *buffer, const void *data, size_t size, cuimg_error *error) {
    if (size == 0)
        return true;
    if (!buffer_reserve(buffer, size, error))
        return false;
    memcpy(buffer->data + buffer->size, data, size);
    buffer->size += size;
    return true;
}

void buffer_free(struct buffer *buffer) {
    free(buffer->data);
    *buffer = (struct buffer){0};
}
