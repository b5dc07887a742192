/* One pass over a shard. Its items end in any order, and here they are put back into theirs, with
 * the skipped ones left out, until they make a batch. The loader's lock guards it. */
#pragma once

#include "backend/store.h"
#include "run/loader/order.h"
#include "run/loader/remarks.h"
#include "storage/item.h"

enum ticket_state {
    TICKET_RUNNING,
    TICKET_POSTPONED, /* until there is memory for its pixels */
    TICKET_LOADED,
    TICKET_SKIPPED,
    TICKET_FAILED /* for item.job.error */
};

/* An item at one position of an epoch. */
struct ticket {
    struct item item;
    struct destination destination;
    struct loader *loader;
    struct epoch *epoch; /* NULL once that has been abandoned */
    struct ticket *next;
    int64_t position, index;
    enum ticket_state state;
    bool lacks_room; /* this attempt does */
    struct shape shape;
    struct block *pixels; /* dense, once the shape is known */
    struct remarks remarks;
};

struct ticket_list {
    struct ticket *first, *last;
    int64_t count;
};

/* NULL if it is empty. */
struct ticket *tickets_take(struct ticket_list *list);

/* What all epochs have in common. */
struct schedule {
    struct order order;
    int64_t batch_size; /* from 1 to the order's length, unless that is 0 */
    int64_t item_total; /* in the batches of an epoch that skips nothing */
    bool drop_last;
};

/* A `batch_size` of 0 is the whole epoch. */
struct schedule schedule_of(struct order order, int64_t batch_size, bool drop_last);

/* All zero is one that has not begun, or is over. */
struct epoch {
    const struct schedule *schedule;
    uint64_t number;
    int64_t issued, skipped, batched; /* counts of positions */
    int64_t postponed;
    bool has_loaded;
    struct ticket_list pending; /* from the first that has not ended */
    struct ticket_list loaded;  /* for the next batch */
    struct remarks remarks;     /* on those, and on what was skipped among them */
};

/* The positions that are known to need a ticket, and have none yet. */
int64_t epoch_unissued(const struct epoch *epoch);

/* Whether the next batch may have to wait for this position. */
bool epoch_needs_next(const struct epoch *epoch, int64_t position);

/* Gives the ticket the next position, and its item. */
void epoch_issue(struct epoch *epoch, struct ticket *ticket);

/* Takes note of the ticket's new state. */
void epoch_note(struct epoch *epoch, const struct ticket *ticket);

/* Moves what has ended, in order, towards the next batch. Skipped tickets go to `done`. */
void epoch_advance(struct epoch *epoch, struct ticket_list *done);

/* After that: CUIMG_LOADED_BATCH for `loaded`, or an error for the first that is pending. */
cuimg_loaded epoch_outcome(const struct epoch *epoch);
