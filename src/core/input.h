/* A file to be read, header first. It is copied, never mapped, so one that shrinks cannot crash the
 * reader. */
#pragma once

#include <sys/stat.h>

#include "core/memory.h"
#include "core/pool.h"

typedef uint64_t digester(uint64_t digest, const void *data, size_t size);

struct input {
    struct bytes loaded; /* from the start: all of a small file or pipe, or of memory */
    uint64_t size;
    int descriptor;          /* while some is not loaded; else -1 */
    uint64_t start;          /* within the descriptor's file, of a member of an archive */
    struct buffer *buffer;   /* the caller's, which holds what is loaded of a file */
    struct stat status;      /* of a file, from before it was read */
    const char *name;        /* or NULL; its extension tells a format that has no signature */
    struct pool *pool;       /* or NULL; shares out a long read */
    digester *add_to_digest; /* or NULL */
    uint64_t digest;         /* if so, of what is loaded */
};

/* Needs no closing. */
struct input input_of_memory(struct bytes bytes);

/* Loads at least the head. A NULL path is standard input; any other becomes the name, and must last
 * until a decoder is open. What `buffer` held is replaced, and its memory used again. After a
 * failure there is nothing to close. */
bool input_open(struct input *input, const char *path, struct buffer *buffer, cuimg_error *error);
/* The same, and digests each piece as it is loaded, while it is in the cache. The pool stays with
 * the input. */
bool input_open_digested(struct input *input, const char *path, struct buffer *buffer,
                         digester *add_to_digest, struct pool *pool, cuimg_error *error);
void input_close(struct input *input);

/* Loads the rest, which may move what was loaded. */
bool input_load(struct input *input, cuimg_error *error);

/* Loads several times as much as there is, for a header that is longer than the head. */
bool input_load_more(struct input *input, cuimg_error *error);

static inline bool input_is_loaded(const struct input *input) {
    return input->descriptor < 0;
}

/* Its size is 0 until the rest is loaded, which is all that can be done with it. */
static inline bool input_is_long_pipe(const struct input *input) {
    return !input_is_loaded(input) && input->size == 0;
}

/* Any bytes of the file, loaded or not. Safe from several threads. */
bool input_read_at(const struct input *input, uint64_t offset, void *to, size_t size,
                   cuimg_error *error);

/* All of the above at once. */
bool read_file(const char *path, struct buffer *contents, cuimg_error *error);
