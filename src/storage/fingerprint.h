/* Two ways to know a file again: a stamp, which costs one stat(), and a digest of its content. */
#pragma once

#include <sys/stat.h>

#include "core/input.h"
#include "core/sink.h"

/* CRC-64/XZ, continued from `digest`, which starts at 0. It tells accidents apart, not forgeries.
 */
uint64_t digest_bytes(uint64_t digest, const void *data, size_t size);
/* Takes in the NUL too, so that texts in a row cannot run together. */
uint64_t digest_text(uint64_t digest, const char *text);

/* The digest of `total` bytes, once their first `size` are `new` instead of `old`. */
uint64_t digest_with_new_start(uint64_t digest, uint64_t total, const void *old, const void *new,
                               size_t size);

/* Digests what it is given, and passes it on unless `next` is NULL. It cannot rewrite. */
struct digest_sink {
    struct sink sink;
    struct sink *next;
    uint64_t digest;
};

struct digest_sink digest_sink(struct sink *next);

enum { NO_STAMP = 0 };

/* Of the inode, the size and both times. No program can set the time of the last change of status,
 * so an edit shows even where the date was put back. Never NO_STAMP. */
uint64_t stamp_of(const struct stat *status);

/* Saturates, some centuries from now. */
int64_t nanoseconds_of(struct timespec time);

/* Whether the file system's clock has ticked since then. Until it has, a file could change again
 * and keep its stamp. */
bool has_settled(struct timespec changed);

/* NO_STAMP for a file that has not, or is not a regular one. */
uint64_t settled_stamp(const struct stat *status);

struct fingerprint {
    uint64_t digest;
    uint64_t stamp; /* NO_STAMP unless it vouches for the digest */
};

/* Of the very bytes that were loaded, and of any others as they are now. */
bool fingerprint_input(const struct input *input, struct fingerprint *fingerprint,
                       cuimg_error *error);

/* Reads a regular file in pieces. `status` is from before that. */
bool fingerprint_file(const char *path, struct fingerprint *fingerprint, struct stat *status,
                      cuimg_error *error);

/* Differs from call to call, and from process to process on any machine. */
uint64_t unique_number(void);
