#include "run/batch/headers.h"

#include <unistd.h>

#include "backend/parts.h"
#include "plan/tiles.h"
#include "run/batch/clashes.h"
#include "run/batch/inputs.h"

/* A slip such as tile=1x1 is refused before its names fill the memory. */
enum { MAX_PARTS = 1 << 22 };

struct header_pass {
    struct batch *batch;
    struct recipe recipe;
    const struct pool *pool;
    struct names *suffixes; /* for each input; NULL if none can have parts */
    atomic_bool out_of_memory;

    pthread_mutex_t lock;
    int64_t next;
    struct member_cursor cursor;
    cuimg_error failure; /* of the whole pass, unless its status is CUIMG_OK */
};

static struct sink *open_no_part(struct destination *destination, const struct part *part,
                                 cuimg_error *error) {
    return &unwanted_part;
}

struct input_header {
    struct header_pass *pass;
    int64_t input;
};

static bool add_transform(const struct input_header *header, const struct transform *transform,
                          cuimg_error *error) {
    struct buffer *transforms = header->pass->batch->transforms;
    return !transforms ||
           buffer_append(&transforms[header->input], transform, sizeof *transform, error);
}

static bool add_part(void *context, const struct part *part, cuimg_error *error) {
    const struct input_header *header = context;
    struct names *suffixes = &header->pass->suffixes[header->input];
    return (names_count(suffixes) < MAX_PARTS ||
            fail(error, CUIMG_ERROR_LIMIT, "it would make over %d files", MAX_PARTS)) &&
           names_add(suffixes, part->suffix, error) &&
           add_transform(header, &part->transform, error);
}

static bool is_pipe(const char *path) {
    struct stat status;
    return is_standard_stream(path) || (stat(path, &status) == 0 && !S_ISREG(status.st_mode));
}

static void keep_failure(struct header_pass *pass, int64_t input, bool was_opened,
                         const cuimg_error *error) {
    struct header_failure *kept = pass->batch->failures[input] = malloc(sizeof *kept);
    if (kept)
        *kept = (struct header_failure){*error, was_opened};
    else
        pass->out_of_memory = true;
    if (pass->suffixes)
        names_free(&pass->suffixes[input]);
}

/* Fails if the input cannot be opened, but not for what is in it. */
static bool read_header(struct header_pass *pass, struct batch_input *taken, struct buffer *buffer,
                        struct job *job) {
    const struct batch *batch = pass->batch;
    struct file_paths paths;
    result_paths(batch, taken->index, &paths);
    if (listing_is_other(batch->listing, taken->index))
        return listing_is_member(batch->listing, taken->index) || access(paths.input, R_OK) == 0 ||
               fail_errno(&job->error, "cannot open");
    if (is_pipe(paths.input))
        return true;
    struct input input;
    if (!input_open_taken(batch, taken, paths.input, &input, buffer, NULL, &job->error))
        return false;
    job->key = paths.key;
    job->destination->format = format_of_result(batch, taken->index);
    struct input_header header = {pass, taken->index};
    if (!job_open(job, &input, BACKEND_CPU) ||
        !(job_has_parts(job) ? job_list_parts(job, add_part, &header)
                             : add_transform(&header, &job->edit.transform, &job->error))) {
        if (batch->takes_parts)
            suggest_pages(job);
        keep_failure(pass, taken->index, true, &job->error);
    }
    job_close(job);
    input_close(&input);
    return true;
}

static bool is_own(const struct batch *batch, int64_t input) {
    struct file_paths paths;
    batch_paths(batch, input, &paths);
    return shard_holds(batch->request->shard, paths.relative);
}

static void read_some_headers(void *context, int64_t thread, int slot) {
    struct header_pass *pass = context;
    const struct batch *batch = pass->batch;
    struct destination destination = {.sink = &unwanted_part,
                                      .open_part = batch->takes_parts ? open_no_part : NULL};
    struct buffer buffer = {0};
    for (;;) {
        struct job job = {.recipe = &pass->recipe, .destination = &destination};
        struct batch_input taken;
        pthread_mutex_lock(&pass->lock);
        if (!pool_check_interruption(pass->pool, &pass->failure))
            pass->next = batch->input_count;
        while (pass->next < batch->input_count && !is_own(batch, pass->next))
            pass->next++;
        const bool more = pass->next < batch->input_count;
        const bool ok = more && input_take(batch, pass->next++, &pass->cursor, &taken, &job.error);
        pthread_mutex_unlock(&pass->lock);
        if (!more)
            break;
        if (!ok || !read_header(pass, &taken, &buffer, &job))
            keep_failure(pass, taken.index, false, &job.error);
        blob_free(&taken.held);
    }
    buffer_free(&buffer);
}

/* An input without parts has one result, whose suffix is empty. */
static bool number_results(struct batch *batch, const struct names *suffixes, cuimg_error *error) {
    batch->first_results = allocate((size_t)batch->input_count + 1, sizeof(int64_t), error);
    if (!batch->first_results)
        return false;
    batch->first_results[0] = 0;
    bool ok = true;
    for (int64_t input = 0; ok && input < batch->input_count; input++) {
        const int64_t count = names_count(&suffixes[input]);
        ok = count > 0 || names_add(&batch->suffixes, "", error);
        for (int64_t i = 0; ok && i < count; i++)
            ok = names_add(&batch->suffixes, name_at(&suffixes[input], i), error);
        batch->count = batch->first_results[input + 1] = names_count(&batch->suffixes);
    }
    return ok;
}

bool may_have_parts(const struct batch *batch) {
    const struct recipe *recipe = batch->request->recipe;
    return batch->takes_parts && (recipe->read.pages || chain_tiling(recipe->chain));
}

bool read_headers(struct batch *batch, struct pool *pool, cuimg_error *error) {
    const struct batch_request *request = batch->request;
    const bool has_parts = may_have_parts(batch);
    const bool wants_transforms = request->transforms && (request->resume || request->dry_run);
    if (!has_parts && !request->dry_run && !wants_transforms)
        return true;
    /* Other shards' parts stay unknown, so there the names that they start from must differ. */
    if (has_parts && request->shard.count > 1 && !check_output_names(batch, error))
        return false;
    const size_t count = (size_t)batch->input_count;
    struct header_pass pass = {batch, *request->recipe, pool, .lock = PTHREAD_MUTEX_INITIALIZER};
    pass.recipe.read.reading = READ_HEADER;
    pass.recipe.timing = NULL;
    batch->failures =
        (struct header_failure **)allocate_zeroed(count, sizeof(struct header_failure *), error);
    if (!batch->failures ||
        (wants_transforms &&
         !(batch->transforms = allocate_zeroed(count, sizeof *batch->transforms, error))) ||
        (has_parts && !(pass.suffixes = allocate_zeroed(count, sizeof *pass.suffixes, error))))
        return false;
    pool_for(pool, min64(batch->input_count, pool_threads(pool)), read_some_headers, &pass);
    member_cursor_close(&pass.cursor);
    if (pass.out_of_memory)
        error_set(&pass.failure, CUIMG_ERROR_MEMORY, "out of memory");
    bool ok = pass.failure.status == CUIMG_OK;
    if (ok)
        ok = !has_parts || number_results(batch, pass.suffixes, error);
    else
        *error = pass.failure;
    for (size_t i = 0; has_parts && i < count; i++)
        names_free(&pass.suffixes[i]);
    free(pass.suffixes);
    return ok;
}

struct transform known_transform(const struct batch *batch, int64_t index) {
    const int64_t input = input_of(batch, index);
    const size_t part = batch->first_results ? (size_t)(index - batch->first_results[input]) : 0;
    if (!batch->transforms || part >= batch->transforms[input].size / sizeof(struct transform))
        return (struct transform){0};
    struct file_paths paths;
    result_paths(batch, index, &paths);
    /* The header of a file that was changed in place is the result's. */
    if (batch->states[index] == FILE_UP_TO_DATE && same_place(paths.input, paths.output))
        return (struct transform){0};
    return ((const struct transform *)batch->transforms[input].data)[part];
}
