/* Device memory that is one allocation, shared out in order and taken back all at once. With tight
 * buffers each share is an allocation of its own instead, for a sanitizer to watch. */
#pragma once

#include "backend/cuda/device.h"

struct arena {
    uint8_t *memory;
    size_t capacity, used;
    bool tight;
    struct buffer allocations; /* the pointers, when tight */
};

/* What a share of `size` bytes uses up. */
size_t arena_share_size(size_t size);

/* Gives an empty arena `wanted` bytes in place of what it had or, where the device no longer has
 * them, as many as it can from `least` on. */
bool arena_allocate(struct arena *arena, size_t least, size_t wanted, cuimg_error *error);

void *arena_take(struct arena *arena, size_t size, cuimg_error *error);
void arena_take_back(struct arena *arena);

/* Also gives the memory back to the device. */
void arena_release(struct arena *arena);
