#include "cli/timing_table.h"

#include <string.h>

#include "cli/messages.h"

/* Stages are recorded in the order in which they first end, which is not the order of the work.
 * NULL stands for the steps. */
static const char *const ORDER[] = {"start-up", "GPU start-up", "read",   "decode", "upload",
                                    NULL,       "download",     "encode", "write"};

static size_t place_of(const char *name) {
    size_t steps = 0;
    for (size_t i = 0; i < COUNT_OF(ORDER); i++) {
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

void print_timing(struct timing *timing, const char *device, double wall_seconds) {
    print_line(stderr, "%-20s %s", "device", device);
    pthread_mutex_lock(&timing->lock);
    for (size_t place = 0; place < COUNT_OF(ORDER); place++)
        for (int i = 0; i < timing->count; i++)
            if (place_of(timing->stages[i].name) == place)
                print_stage(timing->stages[i].name, timing->stages[i].seconds);
    pthread_mutex_unlock(&timing->lock);
    print_stage("wall clock", wall_seconds);
}
