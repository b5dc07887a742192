/* Memory for Little CMS, which does not survive every failed allocation. Here it never sees one: a
 * long jump leaves it, and all that it had taken is freed at once. */
#pragma once

#include <setjmp.h>

#include <lcms2.h>

#include "core/memory.h"

/* Must not move while it is open. */
struct lcms_arena {
    cmsContext context;    /* what is made in it needs no freeing of its own */
    jmp_buf out_of_memory; /* to be set before any call that may allocate */
    cuimg_error *error;    /* is set before that jump */
    struct arena_block *blocks;
    size_t total_size;
};

/* Close it after a failure too. */
bool lcms_arena_open(struct lcms_arena *arena, cuimg_error *error);
/* Takes one that is all zeros too. */
void lcms_arena_close(struct lcms_arena *arena);
