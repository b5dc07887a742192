/* The device memory of a batch: one allocation, shared out in order and taken back all at once.
 * With tight buffers each share is an allocation of its own instead, for a sanitizer to watch. */
#pragma once

#include "backend/cuda/device.h"

struct arena {
    size_t capacity;
    bool tight;

    size_t used;
    uint8_t *memory;           /* from the first share on */
    struct buffer allocations; /* the pointers, when tight */
};

/* What a share of `size` bytes uses up. */
size_t arena_share_size(size_t size);

void *arena_take(struct arena *arena, size_t size, cuimg_error *error);
void arena_take_back(struct arena *arena);

/* Also gives the memory back to the device. The arena can be used again. */
void arena_release(struct arena *arena);
