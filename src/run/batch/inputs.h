/* Reads a batch's inputs. Any number of threads take them, each the next that is wanted. */
#pragma once

#include "run/batch/paths.h"

struct batch_input {
    int64_t index;
    /* A member of a compressed tar is fetched as it is taken, and a pipe can be read only once. */
    bool is_held;
    struct blob held;
    bool rewinds;   /* it is standard input, but a large file that was found at its start */
    uint64_t stamp; /* of a member or a copy, once fetched */
};

/* Under a lock of the caller's, and in the order of the listing. Free `held` even after a failure.
 */
bool input_take(const struct batch *batch, int64_t index, struct member_cursor *cursor,
                struct batch_input *taken, cuimg_error *error);

/* Fails for an input that is already known to. */
bool check_input(const struct batch *batch, int64_t index, cuimg_error *error);

/* Makes `held` all of it. */
bool input_hold(const struct batch *batch, struct batch_input *taken, cuimg_error *error);

/* As input_open(), as often as need be. `path` is listing_path()'s. */
bool input_open_taken(const struct batch *batch, struct batch_input *taken, const char *path,
                      struct input *input, struct buffer *buffer, struct pool *pool,
                      cuimg_error *error);
