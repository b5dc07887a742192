#include "run/rounds.h"

#include <sys/resource.h>

/* A file in progress has its input or its output open, never both. */
static int files_that_may_be_open(int threads) {
    enum { OTHER_DESCRIPTORS = 8 }; /* the standard streams, the report, the output directory */
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 ||
        limit.rlim_cur >= (rlim_t)threads + OTHER_DESCRIPTORS)
        return threads;
    return (int)max64((int64_t)limit.rlim_cur - OTHER_DESCRIPTORS, 1);
}

bool rounds_create(struct rounds *rounds, const struct batch *batch, int threads, uint64_t budget,
                   cuimg_error *error) {
    *rounds = (struct rounds){.batch = batch,
                              .budget = budget,
                              .threads = files_that_may_be_open(threads),
                              .round_of = allocate_zeroed((size_t)batch->count, 1, error),
                              .current = -1,
                              .left_in_batch = batch->pending};
    return rounds->round_of;
}

void rounds_free(struct rounds *rounds) {
    free(rounds->round_of);
}

static bool is_in_round(const struct rounds *rounds, int64_t index) {
    return is_pending(rounds->batch, index) && rounds->round_of[index] == rounds->current;
}

bool rounds_advance(struct rounds *rounds) {
    if (rounds->left_in_batch == 0)
        return false;
    int64_t count = 0;
    while (count == 0) {
        rounds->current++;
        for (int64_t i = 0; i < rounds->batch->count; i++)
            count += is_in_round(rounds, i);
    }
    rounds->width = (int)min64(rounds->threads >> rounds->current, count);
    rounds->left_in_round = count;
    rounds->next_index = 0;
    return true;
}

int64_t rounds_take(struct rounds *rounds) {
    for (int64_t index; (index = rounds->next_index++) < rounds->batch->count;) {
        if (is_in_round(rounds, index)) {
            rounds->left_in_round--;
            rounds->left_in_batch--;
            return index;
        }
    }
    return -1;
}

static bool has_room(const struct rounds *rounds, int width, uint64_t bytes_needed) {
    return width == 1 || bytes_needed <= rounds->budget / (uint64_t)width;
}

bool rounds_put_off(struct rounds *rounds, int64_t index, uint64_t bytes_needed) {
    if (has_room(rounds, rounds->width, bytes_needed))
        return false;
    int round = rounds->current + 1;
    while (!has_room(rounds, rounds->threads >> round, bytes_needed))
        round++;
    rounds->round_of[index] = (uint8_t)round;
    rounds->left_in_batch++;
    return true;
}
