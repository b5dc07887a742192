#include "run/batch/inputs.h"

#include <unistd.h>

bool input_take(const struct batch *batch, int64_t index, struct member_cursor *cursor,
                struct batch_input *taken, cuimg_error *error) {
    *taken = (struct batch_input){.index = index,
                                  .is_held = listing_is_in_order(batch->listing, index),
                                  .held = empty_blob()};
    return !taken->is_held ||
           listing_fetch(batch->listing, index, cursor, &taken->held, &taken->stamp, error);
}

bool check_input(const struct batch *batch, int64_t index, cuimg_error *error) {
    if (!batch->failures || !batch->failures[index])
        return listing_readable(batch->listing, index, error);
    *error = batch->failures[index]->error;
    return false;
}

bool input_hold(const struct batch *batch, struct batch_input *taken, cuimg_error *error) {
    taken->is_held = taken->is_held || listing_fetch(batch->listing, taken->index, NULL,
                                                     &taken->held, &taken->stamp, error);
    return taken->is_held;
}

static bool open_member(const struct batch *batch, struct batch_input *taken, struct input *input,
                        struct buffer *buffer, cuimg_error *error) {
    const bool was_held = taken->is_held;
    const bool ok =
        input_hold(batch, taken, error) &&
        listing_open_fetched(batch->listing, taken->index, &taken->held, input, buffer, error);
    if (!was_held)
        blob_free(&taken->held);
    taken->is_held = was_held;
    return ok;
}

bool input_open_taken(const struct batch *batch, struct batch_input *taken, const char *path,
                      struct input *input, struct buffer *buffer, struct pool *pool,
                      cuimg_error *error) {
    if (!check_input(batch, taken->index, error))
        return false;
    if (listing_is_member(batch->listing, taken->index))
        return open_member(batch, taken, input, buffer, error);
    if (taken->rewinds)
        lseek(STDIN_FILENO, 0, SEEK_SET);
    if (!taken->is_held) {
        if (!input_open_digested(input, unless_standard(path), buffer,
                                 batch->record ? digest_bytes : NULL, pool, error))
            return false;
        if (!load_pipe(input, &batch->request->recipe->read, error)) {
            input_close(input);
            return false;
        }
        taken->rewinds = is_standard_stream(path) && !input_is_loaded(input);
        if (taken->rewinds || (S_ISREG(input->status.st_mode) && !is_standard_stream(path)))
            return true;
        taken->is_held = true;
        taken->held.rest = *buffer;
        *buffer = (struct buffer){0};
    }
    *input = input_of_memory(buffer_bytes(&taken->held.rest));
    return true;
}
