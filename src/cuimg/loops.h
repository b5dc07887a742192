/* Your own work on many items, on a context's threads and within its memory. Part of cuimg.h. */
#ifndef CUIMG_LOOPS_H
#define CUIMG_LOOPS_H

#include "context.h"

CUIMG_BEGIN

/* An item's share of the context's memory, which it gives back when its work returns. */
typedef struct cuimg_claim cuimg_claim;

typedef struct cuimg_loop {
    int64_t count;
    size_t result_size;
    void *user;
    /* Fills in a result that starts as zeros. Called from several threads at once. Idle threads
     * help with the calls that it makes on the same context, so one large item gets them all. */
    void (*work)(void *user, int64_t index, void *result, cuimg_claim *claim);
    /* Called in the order of the items, and never twice at once. May be NULL. */
    void (*report)(void *user, int64_t index, void *result);
} cuimg_loop;

/* Returns when every item has been reported. It can fail only before the first is begun. */
CUIMG_CHECKED bool cuimg_for_each(cuimg_context *context, const cuimg_loop *loop,
                                  cuimg_error *error);

/* Waits until the context's memory has room for the item to hold `bytes` in all. An item that needs
 * more than there is gets its turn alone. Work that holds a claim must not wait for other claims on
 * the same context, such as those of a loop inside it or of a runner. */
CUIMG_API void cuimg_claim_memory(cuimg_claim *claim, uint64_t bytes);

CUIMG_END

#endif
