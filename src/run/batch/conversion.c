#include "run/batch/conversion.h"

#include <string.h>

#include "backend/parts.h"
#include "run/batch/output_file.h"

/* One result, while it is being written. Either way it starts with its sink. */
struct result {
    union {
        struct output_file file;
        struct blob member;
    };
    int64_t index;
    struct transform transform; /* of a part */
};

struct conversion {
    struct item item;
    const struct batch *batch;
    struct pack *pack;
    struct batch_input taken;
    bool was_opened;
    struct fingerprint input;
    struct destination destination;
    struct range results;
    bool has_parts;
    /* The last that is pending, whose report waits for the end, and so has all the warnings. It is
     * written here only if it is not a part. */
    struct result last;
    char *path;
    bool made[]; /* for each result, and after them the path */
};

static bool result_begin(const struct conversion *conversion, struct result *result,
                         cuimg_error *error) {
    if (!conversion->pack)
        return output_file_begin(&result->file, conversion->batch, result->index, error);
    result->member = empty_blob();
    return true;
}

static bool result_commit(struct conversion *conversion, struct result *result,
                          cuimg_error *error) {
    if (conversion->pack)
        pack_put(conversion->pack, result->index, &result->member, conversion->input);
    else if (!output_file_commit(&result->file, conversion->input, error))
        return false;
    conversion->made[result->index - conversion->results.first] = true;
    return true;
}

static void result_free(const struct conversion *conversion, struct result *result) {
    if (conversion->pack)
        blob_free(&result->member);
    else
        output_file_free(&result->file);
}

static bool is_due(const struct conversion *conversion, int64_t index) {
    return is_pending(conversion->batch, index) &&
           !conversion->made[index - conversion->results.first];
}

/* Or the end of the results. */
static int64_t first_due(const struct conversion *conversion) {
    int64_t index = conversion->results.first;
    while (index < conversion->results.end && !is_due(conversion, index))
        index++;
    return index;
}

static bool refuse_unplanned_parts(cuimg_error *error) {
    return fail(error, CUIMG_ERROR_UNSUPPORTED,
                "its pages or tiles could not be planned: it is a pipe, or has just changed");
}

/* The suffixes are in the order of their numbers. Returns -1 if there is no such part. */
static int64_t find_part(const struct conversion *conversion, const char *suffix) {
    for (struct range left = conversion->results; left.first < left.end;) {
        const int64_t middle = (left.first + left.end) / 2;
        const int order = strverscmp(suffix, suffix_of(conversion->batch, middle));
        if (order == 0)
            return middle;
        left =
            order < 0 ? (struct range){left.first, middle} : (struct range){middle + 1, left.end};
    }
    return -1;
}

static struct sink *open_part(struct destination *destination, const struct part *part,
                              cuimg_error *error) {
    const struct conversion *conversion = CONTAINER_OF(destination, struct conversion, destination);
    const int64_t index = find_part(conversion, part->suffix);
    if (index < 0) {
        refuse_unplanned_parts(error);
        return NULL;
    }
    if (!is_due(conversion, index))
        return &unwanted_part;
    struct result *result = allocate(1, sizeof *result, error);
    if (!result)
        return NULL;
    result->index = index;
    result->transform = part->transform;
    if (result_begin(conversion, result, error))
        return (struct sink *)result;
    free(result);
    return NULL;
}

static bool close_part(struct destination *destination, struct sink *sink, bool whole,
                       cuimg_error *error) {
    struct conversion *conversion = CONTAINER_OF(destination, struct conversion, destination);
    struct result *result = (struct result *)sink;
    const bool made = whole && result_commit(conversion, result, error);
    cuimg_result report = {.on_gpu = conversion->item.job.request.backend == BACKEND_GPU};
    export_transform(result->transform, &report);
    if (made && result->index == conversion->last.index)
        conversion->last.transform = result->transform;
    else if (made)
        batch_report(conversion->batch, result->index, report);
    result_free(conversion, result);
    free(result);
    return made;
}

static bool open_input(struct item *item, struct input *input, struct buffer *buffer) {
    struct conversion *conversion = (struct conversion *)item;
    conversion->was_opened =
        input_open_taken(conversion->batch, &conversion->taken, conversion->path, input, buffer,
                         item->job.pool, &item->job.error);
    return conversion->was_opened;
}

static bool note_input(struct item *item, const struct input *input) {
    struct conversion *conversion = (struct conversion *)item;
    if (job_has_parts(&item->job) != conversion->has_parts)
        return refuse_unplanned_parts(&item->job.error);
    if (!conversion->batch->record)
        return true;
    struct span span;
    span_begin(&span, item->job.recipe->timing, "record");
    const bool ok = fingerprint_input(input, &conversion->input, &item->job.error);
    span_end(&span);
    if (listing_is_member(conversion->batch->listing, conversion->taken.index))
        conversion->input.stamp = conversion->taken.stamp;
    return ok;
}

static bool commit(struct item *item) {
    struct conversion *conversion = (struct conversion *)item;
    if (!conversion->has_parts)
        return result_commit(conversion, &conversion->last, &item->job.error);
    return first_due(conversion) == conversion->results.end ||
           refuse_unplanned_parts(&item->job.error);
}

static void discard(struct item *item) {
    struct conversion *conversion = (struct conversion *)item;
    if (conversion->has_parts)
        return;
    if (conversion->pack)
        blob_free(&conversion->last.member);
    else
        output_discard(&conversion->last.file.output);
}

/* An archive is written without an image that is bad, but not without one that was unlucky. */
static bool is_fault_of_image(const struct conversion *conversion) {
    const struct batch *batch = conversion->batch;
    const struct header_failure *planned =
        batch->failures ? batch->failures[conversion->taken.index] : NULL;
    return (planned ? planned->was_opened : conversion->was_opened) &&
           is_fault_of_content(conversion->item.job.error.status);
}

static void end_in_failure(struct conversion *conversion, const cuimg_result *failure) {
    if (conversion->batch->takes_parts)
        suggest_pages(&conversion->item.job);
    const int64_t first = first_due(conversion), end = conversion->results.end;
    batch_report(conversion->batch, first < end ? first : conversion->last.index, *failure);
    if (!conversion->pack || first == end)
        return;
    if (!is_fault_of_image(conversion))
        pack_fail(conversion->pack);
    for (int64_t index = first; index < end; index++)
        if (is_due(conversion, index))
            pack_omit(conversion->pack, index);
}

static void end(struct item *item, cuimg_result *result) {
    struct conversion *conversion = (struct conversion *)item;
    cuimg_result last = {.warnings = result->warnings, .on_gpu = result->on_gpu};
    export_transform(conversion->has_parts ? conversion->last.transform : item->job.edit.transform,
                     &last);
    if (!is_due(conversion, conversion->last.index))
        batch_report(conversion->batch, conversion->last.index, last);
    if (result->error)
        end_in_failure(conversion, result);
    if (!conversion->has_parts)
        result_free(conversion, &conversion->last);
    blob_free(&conversion->taken.held);
    free(conversion);
}

static const struct item_kind CONVERSION = {
    .open = open_input, .job_opened = note_input, .commit = commit, .discard = discard, .end = end};

struct item *conversion_create(const struct batch *batch, const struct batch_input *taken,
                               struct pack *pack, cuimg_error *error) {
    char path[PATH_MAX];
    const uint64_t key = draw_key(listing_path(batch->listing, taken->index, path));
    const struct range results = results_of(batch, taken->index);
    const size_t count = (size_t)(results.end - results.first);
    struct conversion *conversion =
        allocate_zeroed(1, sizeof *conversion + count + strlen(path) + 1, error);
    if (!conversion)
        return NULL;
    conversion->batch = batch;
    conversion->pack = pack;
    conversion->taken = *taken;
    conversion->results = results;
    conversion->has_parts = *suffix_of(batch, results.first);
    conversion->path = memcpy(conversion->made + count, path, strlen(path));
    conversion->last.index = results.end - 1;
    while (!is_pending(batch, conversion->last.index))
        conversion->last.index--;
    if (!conversion->has_parts && !result_begin(conversion, &conversion->last, error)) {
        free(conversion);
        return NULL;
    }
    conversion->destination = (struct destination){
        .sink = conversion->has_parts ? &unwanted_part : (struct sink *)&conversion->last,
        .format = format_of_result(batch, results.first),
        .open_part = batch->takes_parts ? open_part : NULL,
        .close_part = close_part};
    conversion->item.kind = &CONVERSION;
    conversion->item.job.key = key;
    conversion->item.job.destination = &conversion->destination;
    return &conversion->item;
}
