/* Any number of bytes in bounded memory: the first lie in a file, and the rest in a buffer. */
#pragma once

#include "core/input.h"
#include "core/sink.h"

enum { BLOB_MEMORY_BYTES = 16 << 20 };

struct blob {
    struct sink sink; /* appends; what outgrows the memory goes to a nameless temporary file */
    int descriptor;   /* or -1 */
    uint64_t start, stored; /* where in that file the first bytes are, and how many */
    struct buffer rest;
};

struct blob empty_blob(void);
/* Leaves it empty. */
void blob_free(struct blob *blob);

static inline uint64_t blob_size(const struct blob *blob) {
    return blob->stored + blob->rest.size;
}

/* Makes an empty blob a part of a file, only to be read. Takes the descriptor, even if it fails. */
bool blob_take(struct blob *blob, int descriptor, uint64_t start, uint64_t size,
               cuimg_error *error);

/* These two are safe from several threads. */
bool blob_copy(const struct blob *blob, uint64_t offset, uint64_t size, struct sink *to,
               cuimg_error *error);
bool blob_digest(const struct blob *blob, uint64_t *digest, cuimg_error *error);

/* As input_open(). The input outlasts the blob. */
bool blob_open(struct blob *blob, struct input *input, struct buffer *buffer, cuimg_error *error);
