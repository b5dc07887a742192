#include "run/loader/epoch.h"

static void tickets_append(struct ticket_list *list, struct ticket *ticket) {
    ticket->next = NULL;
    *(list->first ? &list->last->next : &list->first) = ticket;
    list->last = ticket;
    list->count++;
}

struct ticket *tickets_take(struct ticket_list *list) {
    struct ticket *ticket = list->first;
    if (ticket) {
        list->first = ticket->next;
        list->count--;
    }
    return ticket;
}

struct schedule schedule_of(struct order order, int64_t batch_size, bool drop_last) {
    const int64_t length = order_length(&order);
    drop_last = drop_last && batch_size > 0;
    return (struct schedule){order, max64(batch_size ? min64(batch_size, length) : length, 1),
                             drop_last ? length - length % batch_size : length, drop_last};
}

/* Shards must come to the same length, so one gives up only when it has found no item at all. */
static int64_t position_limit(const struct epoch *epoch) {
    const struct order *order = &epoch->schedule->order;
    if (order->shard_count == 1)
        return order->item_count;
    return epoch->has_loaded ? INT64_MAX : order_length(order) + order->item_count;
}

int64_t epoch_unissued(const struct epoch *epoch) {
    if (!epoch->schedule)
        return 0;
    return min64(epoch->schedule->item_total + epoch->skipped, position_limit(epoch)) -
           epoch->issued;
}

bool epoch_needs_next(const struct epoch *epoch, int64_t position) {
    return position < epoch->batched + epoch->skipped + epoch->schedule->batch_size;
}

void epoch_issue(struct epoch *epoch, struct ticket *ticket) {
    ticket->epoch = epoch;
    ticket->position = epoch->issued++;
    ticket->index = order_item(&epoch->schedule->order, epoch->number, ticket->position);
    tickets_append(&epoch->pending, ticket);
}

void epoch_note(struct epoch *epoch, const struct ticket *ticket) {
    epoch->postponed += ticket->state == TICKET_POSTPONED;
    epoch->skipped += ticket->state == TICKET_SKIPPED;
    epoch->has_loaded |= ticket->state == TICKET_LOADED;
}

void epoch_advance(struct epoch *epoch, struct ticket_list *done) {
    for (struct ticket *first; (first = epoch->pending.first) &&
                               epoch->loaded.count < epoch->schedule->batch_size &&
                               (first->state == TICKET_LOADED || first->state == TICKET_SKIPPED);) {
        remarks_move(&epoch->remarks, &first->remarks);
        tickets_append(first->state == TICKET_LOADED ? &epoch->loaded : done,
                       tickets_take(&epoch->pending));
    }
}

cuimg_loaded epoch_outcome(const struct epoch *epoch) {
    if (!epoch->schedule)
        return CUIMG_LOADED_NOT_YET;
    if (epoch->loaded.count == epoch->schedule->batch_size)
        return CUIMG_LOADED_BATCH;
    if (epoch->pending.first)
        return epoch->pending.first->state == TICKET_FAILED ? CUIMG_LOADED_ERROR
                                                            : CUIMG_LOADED_NOT_YET;
    if (epoch_unissued(epoch) > 0)
        return CUIMG_LOADED_NOT_YET;
    return epoch->loaded.count > 0 && !epoch->schedule->drop_last ? CUIMG_LOADED_BATCH
                                                                  : CUIMG_LOADED_END;
}
