#include "run/batch/source.h"

#include <string.h>

#include "storage/output.h"

struct batch_item {
    struct item item;
    struct batch_source *source;
    int64_t index;
    struct destination destination;
    struct output output;
    struct record_note note;
    struct buffer piped; /* the input, if it is not a regular file */
    bool is_piped;
    char input[]; /* and after it the output's path */
};

static bool open_input(struct item *item, struct input *input, struct buffer *buffer) {
    struct batch_item *file = (struct batch_item *)item;
    cuimg_error *error = &item->job.error;
    if (!file->is_piped) {
        if (!listing_readable(file->source->batch->listing, file->index, error) ||
            !input_open_digested(input, unless_standard(file->input), buffer,
                                 file->output.witness ? digest_bytes : NULL, error))
            return false;
        if (S_ISREG(input->status.st_mode) && !is_standard_stream(file->input))
            return true;
        if (!input_load(input, error))
            return false;
        file->is_piped = true;
        file->piped = *buffer;
        *buffer = (struct buffer){0};
    }
    *input = input_of_memory(buffer_bytes(&file->piped));
    return true;
}

static bool note_input(struct item *item, const struct input *input) {
    struct batch_item *file = (struct batch_item *)item;
    if (!file->output.witness)
        return true;
    struct span span;
    span_begin(&span, file->output.timing, "record");
    const bool ok = fingerprint_input(input, &file->note.entry.input, &item->job.error);
    span_end(&span);
    return ok;
}

static bool commit(struct item *item) {
    return output_commit(&((struct batch_item *)item)->output, &item->job.error);
}

static void discard(struct item *item) {
    output_discard(&((struct batch_item *)item)->output);
}

static void report(const struct batch_source *source, cuimg_result *result, const char *input,
                   const char *output) {
    result->input = input;
    result->output = output;
    if (source->ended)
        source->ended(source->user, result);
}

static void end(struct item *item, cuimg_result *result) {
    struct batch_item *file = (struct batch_item *)item;
    report(file->source, result, file->input, file->output.path);
    buffer_free(&file->piped);
    free(file);
}

static const struct item_kind BATCH_ITEM = {
    .open = open_input, .job_opened = note_input, .commit = commit, .discard = discard, .end = end};

/* What may be replaced was settled by the plan, however long ago that is. */
static void set_output(struct batch_item *file, const char *path, const char *name) {
    const struct batch *batch = file->source->batch;
    const enum file_state state = batch->states[file->index];
    file->output = output_to(path, REPLACE_NOTHING, batch->request->recipe->timing);
    file->output.in_tree = batch->to_directory;
    file->output.seen_absent = state == FILE_NEW;
    file->output.replacement = state == FILE_IN_PLACE ? REPLACE_INPUT : REPLACE_FILE;
    file->output.replaces = batch->stamps ? batch->stamps[file->index] : NO_STAMP;
    if (!batch->record)
        return;
    file->note =
        record_note(batch->record, file->input, name, file->item.job.key, state == FILE_IN_PLACE);
    file->output.witness = &file->note.witness;
}

static struct item *create_item(struct batch_source *source, int64_t index,
                                const struct file_paths *paths, cuimg_error *error) {
    const struct batch *batch = source->batch;
    const size_t names_size = strlen(paths->input) + strlen(paths->output) + 2;
    struct batch_item *file = allocate_zeroed(1, sizeof *file + names_size, error);
    if (!file)
        return NULL;
    char *output = stpcpy(file->input, paths->input) + 1;
    stpcpy(output, paths->output);
    file->source = source;
    file->index = index;
    file->item.job.key = paths->key;
    set_output(file, output, output + (paths->name - paths->output));
    file->destination.sink = &file->output.sink;
    file->destination.format =
        batch->request->format ? batch->request->format : format_of_path(output);
    file->item.kind = &BATCH_ITEM;
    file->item.job.destination = &file->destination;
    return &file->item;
}

static struct item *next_item(struct source *base) {
    struct batch_source *source = (struct batch_source *)base;
    for (int64_t index;
         !source->cancelled && (index = source->next_index++) < source->batch->count;) {
        if (!is_pending(source->batch, index))
            continue;
        base->left--;
        struct file_paths paths;
        batch_paths(source->batch, index, &paths);
        cuimg_error error;
        struct item *item = create_item(source, index, &paths, &error);
        if (item)
            return item;
        report(source, &(cuimg_result){.error = &error, .warnings = &(cuimg_warnings){0}},
               paths.input, paths.output);
    }
    return NULL;
}

void batch_source_init(struct batch_source *source, struct batch *batch) {
    source->source = (struct source){.next = next_item, .left = batch->pending};
    source->batch = batch;
}
