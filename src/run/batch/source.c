#include "run/batch/source.h"

#include "run/batch/conversion.h"
#include "run/batch/output_file.h"
#include "storage/system.h"

static bool is_input_pending(const struct batch *batch, int64_t input) {
    const struct range results = results_of(batch, input);
    for (int64_t index = results.first; index < results.end; index++)
        if (is_pending(batch, index))
            return true;
    return false;
}

/* What one thread has taken on. */
struct assignment {
    struct batch_input taken;
    struct pack *pack;
    enum { INPUT_READY, INPUT_FAILED, INPUT_SKIPPED } state;
    cuimg_error error;
};

static bool is_readable(const struct batch *batch, int64_t input) {
    cuimg_error ignored;
    return listing_readable(batch->listing, input, &ignored);
}

/* An input that is known to be cut spares the work on all the others. */
static struct pack *begin_pack(const struct batch *batch, struct range results,
                               cuimg_error *error) {
    struct pack *pack = pack_create(batch, results, error);
    for (int64_t input = 0; pack && batch->to_archive && input < batch->input_count; input++)
        if (!is_readable(batch, input))
            pack_fail(pack);
    return pack;
}

static void take_input(struct batch_source *source, int64_t input, struct assignment *work) {
    const struct batch *batch = source->batch;
    const struct range results = results_of(batch, input), packed = packed_with(batch, input);
    const bool is_packed = packed.end > 0, is_first = is_packed && results.first == packed.first;
    work->taken = (struct batch_input){.index = input, .held = empty_blob()};
    work->pack = source->pack = is_first ? begin_pack(batch, packed, &work->error) : source->pack;
    if (results.end == packed.end)
        source->pack = NULL;
    if (is_packed && !work->pack)
        work->state = is_first ? INPUT_FAILED : INPUT_SKIPPED;
    else if (is_packed && pack_has_failed(work->pack) && is_readable(batch, input))
        work->state = INPUT_SKIPPED;
    else
        work->state = input_take(batch, input, &source->cursor, &work->taken, &work->error)
                          ? INPUT_READY
                          : INPUT_FAILED;
}

static bool take_assignment(struct batch_source *source, struct assignment *work) {
    pthread_mutex_lock(&source->lock);
    const bool has_work = source->untaken > 0 && !source->cancelled;
    if (has_work) {
        while (!is_input_pending(source->batch, source->next_input))
            source->next_input++;
        source->untaken--;
        source->source.left -= !listing_is_other(source->batch->listing, source->next_input);
        take_input(source, source->next_input++, work);
    }
    pthread_mutex_unlock(&source->lock);
    return has_work;
}

static bool write_copy(const struct batch *batch, int64_t index, const struct blob *content,
                       struct fingerprint input, cuimg_error *error) {
    struct output_file file;
    const bool ok = output_file_begin(&file, batch, index, error) &&
                    blob_copy(content, 0, blob_size(content), &file.output.sink, error) &&
                    output_file_commit(&file, input, error);
    output_file_free(&file);
    return ok;
}

/* Has reported it, unless it could not be read. */
static bool copy_other(const struct batch *batch, struct assignment *work) {
    struct batch_input *taken = &work->taken;
    struct fingerprint input = {0};
    if (!input_hold(batch, taken, &work->error) ||
        (batch->record && !blob_digest(&taken->held, &input.digest, &work->error)))
        return false;
    input.stamp = taken->stamp;
    const int64_t index = results_of(batch, taken->index).first;
    const bool ok = work->pack || write_copy(batch, index, &taken->held, input, &work->error);
    batch_report(batch, index,
                 (cuimg_result){.error = ok ? NULL : &work->error, .output_to_blame = !ok});
    if (work->pack)
        pack_put(work->pack, index, &taken->held, input);
    return true;
}

static void give_up(const struct batch *batch, const struct assignment *work) {
    const struct range results = results_of(batch, work->taken.index);
    if (work->state != INPUT_SKIPPED)
        batch_report(batch, results.first, (cuimg_result){.error = &work->error});
    if (!work->pack)
        return;
    pack_fail(work->pack);
    for (int64_t index = results.first; index < results.end; index++)
        pack_omit(work->pack, index);
}

static struct item *next_item(struct source *base) {
    struct batch_source *source = (struct batch_source *)base;
    const struct batch *batch = source->batch;
    for (struct assignment work; take_assignment(source, &work); blob_free(&work.taken.held)) {
        const bool is_ready = work.state == INPUT_READY;
        const bool is_other = listing_is_other(batch->listing, work.taken.index);
        struct item *item = is_ready && !is_other
                                ? conversion_create(batch, &work.taken, work.pack, &work.error)
                                : NULL;
        if (item)
            return item;
        if (!is_ready || !is_other || !copy_other(batch, &work))
            give_up(batch, &work);
    }
    return NULL;
}

static void prefetch_input(struct source *base) {
    struct batch_source *source = (struct batch_source *)base;
    const struct batch *batch = source->batch;
    pthread_mutex_lock(&source->lock);
    int64_t input = max64(source->next_prefetched, source->next_input);
    while (input < batch->input_count && !is_input_pending(batch, input))
        input++;
    source->next_prefetched = input + 1;
    pthread_mutex_unlock(&source->lock);
    if (input >= batch->input_count || listing_is_member(batch->listing, input))
        return;
    char path[PATH_MAX];
    listing_path(batch->listing, input, path);
    prefetch_file(path);
}

void batch_source_init(struct batch_source *source, const struct batch *batch) {
    *source = (struct batch_source){.source = {.next = next_item, .prefetch = prefetch_input},
                                    .batch = batch,
                                    .lock = PTHREAD_MUTEX_INITIALIZER};
    int64_t images = 0;
    for (int64_t input = 0; input < batch->input_count; input++) {
        const bool pending = is_input_pending(batch, input);
        source->untaken += pending;
        images += pending && !listing_is_other(batch->listing, input);
    }
    source->source.left = images;
}

void batch_source_end(struct batch_source *source) {
    member_cursor_close(&source->cursor);
    if (source->pack)
        pack_abandon(source->pack);
    source->pack = NULL;
}
