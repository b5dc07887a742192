#include "backend/cuda/arena.h"

size_t arena_share_size(size_t size) {
    return (size_t)round_up((int64_t)size, DEVICE_ALIGNMENT);
}

bool arena_allocate(struct arena *arena, size_t least, size_t wanted, cuimg_error *error) {
    arena_release(arena);
    while (!arena->tight && !(arena->memory = device_allocate(wanted, error))) {
        if (error->status != CUIMG_ERROR_DEVICE_MEMORY || wanted == least)
            return false;
        wanted = (size_t)max64((int64_t)wanted / 2, (int64_t)least);
    }
    arena->capacity = wanted;
    return true;
}

static void *allocate_share(struct arena *arena, size_t size, cuimg_error *error) {
    if (!buffer_reserve(&arena->allocations, sizeof(void *), error))
        return NULL;
    void *share = device_allocate(size ? size : 1, error);
    return share && buffer_append(&arena->allocations, &share, sizeof share, error) ? share : NULL;
}

void *arena_take(struct arena *arena, size_t size, cuimg_error *error) {
    if (arena->tight)
        return allocate_share(arena, size, error);
    if (arena_share_size(size) > arena->capacity - arena->used) {
        error_set(error, CUIMG_ERROR_DEVICE_MEMORY, "a batch outgrew its share of GPU memory");
        return NULL;
    }
    void *share = arena->memory + arena->used;
    arena->used += arena_share_size(size);
    return share;
}

void arena_take_back(struct arena *arena) {
    for (size_t i = 0; i < arena->allocations.size / sizeof(void *); i++)
        (void)cudaFree(((void **)arena->allocations.data)[i]);
    buffer_free(&arena->allocations);
    arena->used = 0;
}

void arena_release(struct arena *arena) {
    arena_take_back(arena);
    if (arena->memory)
        (void)cudaFree(arena->memory);
    arena->memory = NULL;
    arena->capacity = 0;
}
