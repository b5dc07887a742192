#include "run/loader/feed.h"

#include <errno.h>
#include <inttypes.h>

#include "core/image.h"
#include "core/scramble.h"

enum {
    BATCHES_AHEAD = 3,
    /* Small batches need more than that, to keep a GPU or the threads busy. */
    LEAST_TICKETS_ON_GPU = 8 * GPU_BATCH_FILES,
    LEAST_TICKETS_A_THREAD = 8,
    /* The one that the caller has, the one before it, and the next. */
    TENSORS = 3,
};

static int64_t most_tickets(const struct loader *loader) {
    return max64(BATCHES_AHEAD * loader->schedule.batch_size,
                 store_gpu(loader->pixels)
                     ? LEAST_TICKETS_ON_GPU
                     : LEAST_TICKETS_A_THREAD * pool_threads(loader->runner->pool));
}

static uint64_t pixels_size(const struct ticket *ticket) {
    return (uint64_t)(row_bytes(ticket->shape) * ticket->shape.height);
}

static void discard_pixels(struct item *item) {
    struct ticket *ticket = (struct ticket *)item;
    if (ticket->pixels)
        ticket->loader->pixel_bytes -= pixels_size(ticket);
    block_release(ticket->pixels);
    ticket->pixels = NULL;
}

/* Functions from here to open_ticket() are called with the lock held. */

static bool is_urgent(const struct loader *loader, const struct epoch *epoch, int64_t position) {
    return epoch == loader->current && epoch_needs_next(epoch, position);
}

/* The next batch gets its memory whatever else is waiting, so that the loader always moves on. */
static bool has_room_for(const struct loader *loader, const struct ticket *ticket) {
    return loader->pixel_bytes + pixels_size(ticket) <= loader->ahead_bytes ||
           is_urgent(loader, ticket->epoch, ticket->position);
}

static struct ticket *ticket_to_resume(const struct loader *loader) {
    const struct epoch *epoch = loader->current->postponed ? loader->current : loader->following;
    struct ticket *ticket = epoch->postponed ? epoch->pending.first : NULL;
    while (ticket && ticket->state != TICKET_POSTPONED)
        ticket = ticket->next;
    return ticket && has_room_for(loader, ticket) ? ticket : NULL;
}

static struct epoch *epoch_to_issue(const struct loader *loader) {
    struct epoch *epoch = epoch_unissued(loader->current) ? loader->current : loader->following;
    if (epoch_unissued(epoch) == 0 || loader->out_of_memory)
        return NULL;
    const bool may_go_ahead = loader->tickets < most_tickets(loader) &&
                              loader->current->postponed + loader->following->postponed == 0;
    return may_go_ahead || is_urgent(loader, epoch, epoch->issued) ? epoch : NULL;
}

static void free_ticket(struct loader *loader, struct ticket *ticket) {
    loader->tickets--;
    discard_pixels(&ticket->item);
    remarks_clear(&ticket->remarks);
    free(ticket);
}

void feed_drop(struct loader *loader, struct ticket_list *tickets) {
    for (struct ticket *ticket; (ticket = tickets_take(tickets));) {
        ticket->epoch = NULL;
        if (ticket->state != TICKET_RUNNING)
            free_ticket(loader, ticket);
    }
}

/* The runner provides for as many items as it has in sight, and spreads few over its threads. */
static void count_items_in_sight(struct loader *loader) {
    loader->source.left =
        min64(epoch_unissued(loader->current) + epoch_unissued(loader->following),
              max64(most_tickets(loader) / BATCHES_AHEAD, pool_threads(loader->runner->pool)));
}

void feed_update(struct loader *loader) {
    struct ticket_list skipped = {0};
    epoch_advance(loader->current, &skipped);
    epoch_advance(loader->following, &skipped);
    feed_drop(loader, &skipped);
    count_items_in_sight(loader);
    if (loader->out_of_memory || epoch_outcome(loader->current) != CUIMG_LOADED_NOT_YET)
        pthread_cond_signal(&loader->batch_due);
    if (loader->running == 0)
        pthread_cond_broadcast(&loader->progress);
    const bool has_news = loader->closing || ticket_to_resume(loader) || epoch_to_issue(loader);
    if (!atomic_exchange(&loader->has_news, has_news) && has_news)
        pool_notify(loader->runner->pool);
}

static bool open_ticket(struct item *item, struct input *input, struct buffer *buffer) {
    const struct ticket *ticket = (struct ticket *)item;
    return items_open(&ticket->loader->items, ticket->index, input, buffer, &item->job.error);
}

static bool check_gpu_memory(const struct ticket *ticket, cuimg_error *error) {
    const struct loader *loader = ticket->loader;
    const uint64_t limit = loader->options.gpu_memory;
    const double needed =
        (double)loader->schedule.batch_size / BATCH_SHARE *
        (double)(pixels_size(ticket) + TENSORS * packed_size(&loader->options, ticket->shape));
    return !store_gpu(loader->pixels) || limit == 0 || needed <= (double)limit ||
           fail_with_remedy(error, CUIMG_REMEDY_MORE_GPU_MEMORY, CUIMG_ERROR_DEVICE_MEMORY,
                            "batches of %" PRId64 " such results need %.0f MiB of GPU memory",
                            loader->schedule.batch_size, needed / (1 << 20) + 0.5);
}

static bool provide_pixels(struct ticket *ticket, cuimg_error *error) {
    struct loader *loader = ticket->loader;
    if (!check_gpu_memory(ticket, error))
        return false;
    pthread_mutex_lock(&loader->lock);
    ticket->lacks_room = !ticket->epoch || !has_room_for(loader, ticket);
    loader->pixel_bytes += ticket->lacks_room ? 0 : pixels_size(ticket);
    pthread_mutex_unlock(&loader->lock);
    if (ticket->lacks_room)
        return fail(error, CUIMG_ERROR_CANCELLED, "postponed");
    ticket->pixels = block_take(loader->pixels, pixels_size(ticket), NULL, error);
    if (!ticket->pixels)
        loader->pixel_bytes -= pixels_size(ticket);
    return ticket->pixels;
}

static bool place_pixels(struct destination *destination, struct shape shape, struct view *pixels,
                         cuimg_error *error) {
    struct ticket *ticket = CONTAINER_OF(destination, struct ticket, destination);
    discard_pixels(&ticket->item);
    ticket->shape = shape;
    if (!provide_pixels(ticket, error))
        return false;
    *pixels = whole_view(shape, ticket->pixels->data, row_bytes(shape));
    return true;
}

static bool keep_pixels(struct item *item) {
    return true;
}

/* Otherwise the item might load another time, and the batches would depend on luck. */
static bool is_fault_of_item(const cuimg_error *error) {
    const int cause = error->system_error;
    return is_fault_of_content(error->status) ||
           (error->status == CUIMG_ERROR_IO && cause != EMFILE && cause != ENFILE &&
            cause != ENOMEM);
}

static void name_item(const struct ticket *ticket, cuimg_error *error) {
    char name[CUIMG_PATH_SIZE];
    error_prefix(error, "%s", items_name(&ticket->loader->items, ticket->index, name));
}

static enum ticket_state judge(struct ticket *ticket, const cuimg_result *result) {
    cuimg_error *error = &ticket->item.job.error;
    if (ticket->lacks_room)
        return TICKET_POSTPONED;
    if (result->error) {
        name_item(ticket, error);
        return ticket->loader->options.skip_errors && is_fault_of_item(error) &&
                       remarks_add(&ticket->remarks,
                                   &(cuimg_loader_remark){ticket->index, NULL, *error}, error)
                   ? TICKET_SKIPPED
                   : TICKET_FAILED;
    }
    for (int i = 0; i < result->warnings->count; i++) {
        cuimg_loader_remark remark = {.index = ticket->index,
                                      .kind = result->warnings->list[i].kind};
        error_set(&remark.error, CUIMG_OK, "%s", result->warnings->list[i].message);
        name_item(ticket, &remark.error);
        if (!remarks_add(&ticket->remarks, &remark, error))
            return TICKET_FAILED;
    }
    return TICKET_LOADED;
}

static void end_ticket(struct item *item, cuimg_result *result) {
    struct ticket *ticket = (struct ticket *)item;
    struct loader *loader = ticket->loader;
    const enum ticket_state state = judge(ticket, result);
    pthread_mutex_lock(&loader->lock);
    ticket->state = state;
    loader->running--;
    if (ticket->epoch)
        epoch_note(ticket->epoch, ticket);
    else
        free_ticket(loader, ticket);
    feed_update(loader);
    pthread_mutex_unlock(&loader->lock);
}

static const struct item_kind TICKET = {
    .open = open_ticket, .commit = keep_pixels, .discard = discard_pixels, .end = end_ticket};

static struct ticket *choose_ticket(struct loader *loader) {
    struct ticket *ticket = ticket_to_resume(loader);
    if (ticket) {
        ticket->epoch->postponed--;
        return ticket;
    }
    struct epoch *epoch = epoch_to_issue(loader);
    if (!epoch)
        return NULL;
    ticket = allocate_zeroed(1, sizeof *ticket, &(cuimg_error){0});
    loader->out_of_memory = !ticket;
    if (ticket) {
        loader->tickets++;
        epoch_issue(epoch, ticket);
    }
    return ticket;
}

static struct item *next_ticket(struct source *source) {
    struct loader *loader = (struct loader *)source;
    const struct gpu *gpu = store_gpu(loader->pixels);
    if (gpu)
        gpu_ignore_captures(gpu);
    if (!loader->has_news)
        return NULL;
    pthread_mutex_lock(&loader->lock);
    struct ticket *ticket = choose_ticket(loader);
    const uint64_t epoch = ticket ? ticket->epoch->number : 0;
    if (ticket) {
        ticket->state = TICKET_RUNNING;
        loader->running++;
    }
    feed_update(loader);
    pthread_mutex_unlock(&loader->lock);
    if (!ticket)
        return NULL;
    ticket->loader = loader;
    ticket->lacks_room = false;
    ticket->destination = (struct destination){.place = place_pixels, .on_device = gpu != NULL};
    ticket->item = (struct item){.job = {.destination = &ticket->destination,
                                         .key = scramble(epoch) + (uint64_t)ticket->index},
                                 .kind = &TICKET};
    return &ticket->item;
}

static bool has_news(void *loader) {
    return ((struct loader *)loader)->has_news;
}

static bool await_tickets(struct source *source) {
    struct loader *loader = (struct loader *)source;
    pool_await(loader->runner->pool, has_news, loader);
    return !loader->closing;
}

struct source feed_source(void) {
    return (struct source){.next = next_ticket, .await = await_tickets};
}
