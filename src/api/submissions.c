/* The items that a program gives a runner itself, from their submission to their result. */
#include <string.h>

#include "api/files.h"
#include "api/owner.h"
#include "api/part_files.h"
#include "api/pixels.h"
#include "api/runner.h"

/* All that is held while an item waits for its turn, or its result for the caller. */
struct submission {
    struct request request;
    cuimg_item given;
    const struct format *format;
    struct image into;
    cuimg_result result;
    void *remarks; /* the error or the warnings, where the result has any */
    char paths[];
};

struct submitted_item {
    struct item item;
    struct requests *requests;
    struct submission *submission;
    struct destination destination;
    struct output output;
    struct part_files parts;
    struct memory_sink memory;
    struct buffer piped; /* what cannot be read again for another attempt */
};

static const cuimg_error CANCELLED = {.status = CUIMG_ERROR_CANCELLED, .message = "cancelled"};
static const cuimg_error NO_MEMORY = {.status = CUIMG_ERROR_MEMORY, .message = "out of memory"};

static bool open_input(struct item *item, struct input *input, struct buffer *buffer) {
    struct submitted_item *submitted = (struct submitted_item *)item;
    const cuimg_item *given = &submitted->submission->given;
    const bool from_path = given->input && !given->data;
    if (from_path && !submitted->piped.data) {
        if (!input_open(input, given->input, buffer, &item->job.error) ||
            !load_pipe(input, &item->job.recipe->read, &item->job.error))
            return false;
        if (S_ISREG(input->status.st_mode))
            return true;
        submitted->piped = *buffer;
        *buffer = (struct buffer){0};
    }
    *input = input_of_memory(from_path ? buffer_bytes(&submitted->piped)
                                       : (struct bytes){given->data, given->size});
    input->name = given->input;
    return true;
}

static bool place_pixels(struct destination *destination, struct shape shape, struct view *pixels,
                         cuimg_error *error) {
    struct submission *submission =
        CONTAINER_OF(destination, struct submitted_item, destination)->submission;
    if (submission->given.target == CUIMG_TO_IMAGE) {
        if (!create_owned_image(shape, &submission->result.image, error))
            return false;
        *pixels = submission->result.image.owner->image.view;
        return true;
    }
    *pixels = submission->into.view;
    if (check_same_shape(shape, submission->into.shape, CUIMG_ERROR_UNSUPPORTED, error))
        return true;
    error_prefix(error, "the result does not have the shape of its place");
    return false;
}

static struct part_files *parts_of(struct destination *destination) {
    return &CONTAINER_OF(destination, struct submitted_item, destination)->parts;
}

static struct sink *open_part(struct destination *destination, const struct part *part,
                              cuimg_error *error) {
    return part_files_open(parts_of(destination), part, error);
}

static bool close_part(struct destination *destination, struct sink *sink, bool whole,
                       cuimg_error *error) {
    return part_files_close(parts_of(destination), sink, whole, error);
}

static bool commit(struct item *item) {
    struct submitted_item *submitted = (struct submitted_item *)item;
    cuimg_result *result = &submitted->submission->result;
    struct job *job = &item->job;
    switch (submitted->submission->given.target) {
    case CUIMG_TO_FILE:
        return job_has_parts(job) || output_commit(&submitted->output, &job->error);
    case CUIMG_TO_BUFFER:
        result->data = submitted->memory.buffer.data;
        result->size = submitted->memory.buffer.size;
        return true;
    case CUIMG_TO_IMAGE:
        return describe_result(&result->image, job);
    default:
        return true;
    }
}

static void discard(struct item *item) {
    struct submitted_item *submitted = (struct submitted_item *)item;
    output_discard(&submitted->output);
    buffer_free(&submitted->memory.buffer);
    cuimg_image_free(&submitted->submission->result.image);
}

static void *keep_remarks(struct submission *submission, const void *remarks, size_t size) {
    submission->remarks = malloc(size);
    if (!submission->remarks)
        submission->result.error = &NO_MEMORY;
    return submission->remarks ? memcpy(submission->remarks, remarks, size) : NULL;
}

static void end(struct item *item, cuimg_result *ended) {
    struct submitted_item *submitted = (struct submitted_item *)item;
    struct submission *submission = submitted->submission;
    cuimg_result *result = &submission->result;
    result->output_to_blame = ended->output_to_blame;
    result->on_gpu = ended->on_gpu;
    result->has_transform = ended->has_transform;
    memcpy(result->transform, ended->transform, sizeof result->transform);
    if (ended->error && keep_remarks(submission, ended->error, sizeof *ended->error))
        result->error = submission->remarks;
    if (ended->warnings->count > 0 &&
        keep_remarks(submission, ended->warnings, sizeof *ended->warnings))
        result->warnings = submission->remarks;
    part_files_end(&submitted->parts, result);
    request_finish(submitted->requests, &submission->request);
    buffer_free(&submitted->piped);
    free(submitted);
}

static const struct item_kind SUBMITTED_ITEM = {
    .open = open_input, .commit = commit, .discard = discard, .end = end};

static void end_unbegun(struct requests *requests, struct request *request,
                        const cuimg_error *error) {
    ((struct submission *)request)->result.error = error;
    request_finish(requests, request);
}

struct item *begin_submission(struct requests *requests, struct request *request) {
    const struct runner *runner = requests->runner;
    const cuimg_item *given = &((struct submission *)request)->given;
    struct submitted_item *submitted = allocate_zeroed(1, sizeof *submitted, &(cuimg_error){0});
    if (!submitted) {
        end_unbegun(requests, request, &NO_MEMORY);
        return NULL;
    }
    submitted->requests = requests;
    submitted->submission = (struct submission *)request;
    submitted->memory = memory_sink();
    submitted->destination = (struct destination){.format = submitted->submission->format,
                                                  .place = place_pixels,
                                                  .on_device = given->target == CUIMG_TO_DEVICE};
    if (given->target == CUIMG_TO_BUFFER)
        submitted->destination.sink = &submitted->memory.sink;
    if (given->target == CUIMG_TO_FILE) {
        submitted->output =
            save_destination(given->output, &(cuimg_save_options){.overwrite = runner->overwrite});
        submitted->output.timing = runner->recipe.timing;
        submitted->destination.sink = &submitted->output.sink;
        submitted->parts = (struct part_files){given->output, runner->overwrite,
                                               .lock = PTHREAD_MUTEX_INITIALIZER};
        submitted->destination.open_part = open_part;
        submitted->destination.close_part = close_part;
    }
    submitted->item.kind = &SUBMITTED_ITEM;
    submitted->item.job.destination = &submitted->destination;
    submitted->item.job.key = given->key;
    return &submitted->item;
}

static bool check_target(const struct runner *runner, const cuimg_item *item,
                         const struct format **format, struct image *into, cuimg_error *error) {
    *format = item->format ? format_named(item->format) : runner->format;
    if (item->format && !*format)
        return fail(error, CUIMG_ERROR_USAGE, "the format must be one of %s", format_names());
    switch (item->target) {
    case CUIMG_TO_FILE:
        if (item->output && !*format)
            *format = format_of_path(item->output);
        return (item->output && *format) ||
               fail_with_remedy(error, CUIMG_REMEDY_FORMAT, CUIMG_ERROR_USAGE,
                                "%.400s: the output's extension must be one of %s",
                                item->output ? item->output : "(none)", format_names());
    case CUIMG_TO_BUFFER:
    case CUIMG_TO_IMAGE:
        return true;
    case CUIMG_TO_DEVICE:
        if (runner->device != CUIMG_DEVICE_CUDA)
            return fail(error, CUIMG_ERROR_USAGE, "CUIMG_TO_DEVICE needs CUIMG_DEVICE_CUDA");
        return import_image(&item->into, into, error);
    case CUIMG_TO_HOST:
        return import_image(&item->into, into, error);
    }
    return fail(error, CUIMG_ERROR_USAGE, "there is no target %d", (int)item->target);
}

static size_t size_of_path(const char *path) {
    return path ? strlen(path) + 1 : 0;
}

bool cuimg_runner_submit(cuimg_runner *runner, const cuimg_item *item, cuimg_error *error) {
    error = OR_ZEROS(cuimg_error, error);
    struct image into = {0};
    const struct format *format;
    if (!check_target(&runner->runner, item, &format, &into, error))
        return false;
    const size_t input_size = size_of_path(item->input), output_size = size_of_path(item->output);
    struct submission *submission =
        allocate(1, sizeof *submission + input_size + output_size, error);
    if (!submission)
        return false;
    *submission = (struct submission){.given = *item,
                                      .format = format,
                                      .into = into,
                                      .result = {.user = item->user, .warnings = &NO_WARNINGS}};
    if (item->input)
        submission->result.input = submission->given.input =
            memcpy(submission->paths, item->input, input_size);
    if (item->output)
        submission->result.output = submission->given.output =
            memcpy(submission->paths + input_size, item->output, output_size);
    if (request_submit(&runner->requests, &submission->request, error))
        return true;
    free(submission);
    return false;
}

cuimg_result *cuimg_runner_collect(cuimg_runner *runner, double seconds) {
    struct request *request = request_collect(&runner->requests, seconds);
    return request ? &((struct submission *)request)->result : NULL;
}

void cuimg_result_free(cuimg_result *result) {
    if (!result)
        return;
    struct submission *submission = CONTAINER_OF(result, struct submission, result);
    free(result->data);
    free_parts(result);
    cuimg_image_free(&result->image);
    free(submission->remarks);
    free(submission);
}

void cuimg_runner_cancel(cuimg_runner *runner) {
    for (struct request *request; (request = request_withdraw(&runner->requests));)
        end_unbegun(&runner->requests, request, &CANCELLED);
}
