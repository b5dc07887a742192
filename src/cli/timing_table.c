#include "cli/timing_table.h"

#include <string.h>

#include "cli/messages.h"

/* Stages are recorded in the order in which they first end, which is not the order of the work.
 * NULL stands for the steps. */
static const char *const ORDER[] = {"start-up", "GPU start-up", "read", "decode",
                                    "upload",   "GPU decode",   NULL,   "GPU encode",
                                    "download", "encode",       "write"};
enum { PLACES = COUNT_OF(ORDER) };

static size_t place_of(const char *name) {
    size_t steps = 0;
    for (size_t i = 0; i < PLACES; i++) {
        if (!ORDER[i])
            steps = i;
        else if (strcmp(ORDER[i], name) == 0)
            return i;
    }
    return steps;
}

static void print_stage(const char *name, double seconds) {
    print_line(stderr, "%-20s %10.3f ms", name, 1e3 * seconds);
}

void print_timing(const cuimg_runner_state *state, const char *device, double wall_seconds) {
    print_line(stderr, "%-20s %s", "device", device);
    for (size_t place = 0; place < PLACES; place++)
        for (int i = 0; i < state->stage_count; i++)
            if (place_of(state->stages[i].name) == place)
                print_stage(state->stages[i].name, state->stages[i].seconds);
    print_stage("wall clock", wall_seconds);
}
