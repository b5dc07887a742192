#include "formats/lcms_arena.h"

#include <string.h>

#include <lcms2_plugin.h>

#include "kernels/common/arithmetic.h"

enum {
    /* The first has room for all that making the context takes. */
    BLOCK_BYTES = 256 << 10,
    /* Only a damaged profile asks for more, and Little CMS expects that to be refused. */
    MAX_TOTAL_BYTES = 512 << 20,
    /* Each allocation follows this many bytes, which hold its size. */
    ALIGNMENT = 16,
};

struct arena_block {
    struct arena_block *previous;
    size_t size, used;
    _Alignas(ALIGNMENT) uint8_t data[];
};

static bool add_block(struct lcms_arena *arena, size_t size) {
    struct arena_block *block = allocate(1, sizeof *block + size, arena->error);
    if (!block)
        return false;
    *block = (struct arena_block){arena->blocks, size, 0};
    arena->blocks = block;
    arena->total_size += size;
    return true;
}

static void *on_malloc(cmsContext context, cmsUInt32Number size) {
    struct lcms_arena *arena = cmsGetContextUserData(context);
    const size_t taken = ALIGNMENT + (size_t)round_up(size, ALIGNMENT);
    if (taken > BLOCK_BYTES && arena->total_size + taken > MAX_TOTAL_BYTES)
        return NULL;
    if (taken > arena->blocks->size - arena->blocks->used &&
        !add_block(arena, taken > BLOCK_BYTES ? taken : BLOCK_BYTES))
        longjmp(arena->out_of_memory, 1);
    uint8_t *start = arena->blocks->data + arena->blocks->used;
    arena->blocks->used += taken;
    memcpy(start, &size, sizeof size);
    return start + ALIGNMENT;
}

static void on_free(cmsContext context, void *memory) {
}

static void *on_realloc(cmsContext context, void *old, cmsUInt32Number size) {
    void *memory = on_malloc(context, size);
    if (!memory || !old)
        return memory;
    cmsUInt32Number old_size;
    memcpy(&old_size, (uint8_t *)old - ALIGNMENT, sizeof old_size);
    return memcpy(memory, old, old_size < size ? old_size : size);
}

bool lcms_arena_open(struct lcms_arena *arena, cuimg_error *error) {
    *arena = (struct lcms_arena){.error = error};
    if (!add_block(arena, BLOCK_BYTES))
        return false;
    /* The first version of Little CMS that has contexts. */
    enum { NEEDED_VERSION = 2060 };
    cmsPluginMemHandler handler = {
        .base = {cmsPluginMagicNumber, NEEDED_VERSION, cmsPluginMemHandlerSig, NULL},
        .MallocPtr = on_malloc,
        .FreePtr = on_free,
        .ReallocPtr = on_realloc};
    arena->context = cmsCreateContext(&handler, arena);
    return arena->context || fail(error, CUIMG_ERROR_MEMORY, "out of memory in Little CMS");
}

void lcms_arena_close(struct lcms_arena *arena) {
    if (arena->context)
        cmsDeleteContext(arena->context);
    while (arena->blocks) {
        struct arena_block *block = arena->blocks;
        arena->blocks = block->previous;
        free(block);
    }
}
