/* Where an encoder's bytes go. */
#pragma once

#include "core/memory.h"

enum { MAX_REWRITTEN_BYTES = 16 };

struct sink {
    /* Takes all of the bytes, or fails. Small writes are cheap. */
    bool (*write)(struct sink *sink, const void *data, size_t size, cuimg_error *error);
    /* Replaces the first bytes that were written, at most MAX_REWRITTEN_BYTES, for a header that
     * points to the file's end. Nothing is written after it. */
    bool (*rewrite_start)(struct sink *sink, const void *data, size_t size, cuimg_error *error);
};

static inline bool sink_write(struct sink *sink, const void *data, size_t size,
                              cuimg_error *error) {
    return sink->write(sink, data, size, error);
}

static inline bool sink_rewrite_start(struct sink *sink, const void *data, size_t size,
                                      cuimg_error *error) {
    return sink->rewrite_start(sink, data, size, error);
}

/* Collects the bytes in `buffer`, which the caller frees. */
struct memory_sink {
    struct sink sink;
    struct buffer buffer;
};

struct memory_sink memory_sink(void);
