#include "run/batch/paths.h"

#include <stdio.h>
#include <string.h>

#include "backend/parts.h"

int64_t input_of(const struct batch *batch, int64_t index) {
    if (!batch->first_results)
        return index;
    int64_t input = 0;
    for (int64_t count = batch->input_count; count > 1; count -= count / 2)
        input += batch->first_results[input + count / 2] <= index ? count / 2 : 0;
    return input;
}

static struct range results_between(const struct batch *batch, int64_t first, int64_t end) {
    return batch->first_results
               ? (struct range){batch->first_results[first], batch->first_results[end]}
               : (struct range){first, end};
}

struct range results_of(const struct batch *batch, int64_t input) {
    return results_between(batch, input, input + 1);
}

const char *suffix_of(const struct batch *batch, int64_t index) {
    return batch->first_results ? name_at(&batch->suffixes, index) : "";
}

struct range packed_with(const struct batch *batch, int64_t input) {
    if (batch->to_archive)
        return (struct range){0, batch->count};
    const struct listed_archive *archive = listing_archive(batch->listing, input);
    return archive && archive->repacked ? results_between(batch, archive->first, archive->end)
                                        : (struct range){0, 0};
}

bool has_own_file(const struct batch *batch, int64_t index) {
    const struct range packed = packed_with(batch, input_of(batch, index));
    return packed.end == 0 || packed.first == index;
}

bool is_file_for_file(const struct batch *batch, int64_t index) {
    return !batch->to_archive && !*suffix_of(batch, index) &&
           !listing_is_member(batch->listing, input_of(batch, index));
}

static char *append_directory(char *end, const char *directory) {
    return stpcpy(stpcpy(end, directory), separator_after(directory));
}

/* Returns the end of the path. */
static char *name_archive(const struct batch *batch, const struct listed_archive *archive,
                          struct file_paths *paths) {
    char *name = append_directory(paths->output, batch->request->output);
    paths->name = name;
    stpcpy(name, archive->relative);
    return stpcpy((char *)archive_extension(name), ".tar");
}

static void name_single_output(const struct batch *batch, struct file_paths *paths) {
    stpcpy(paths->output, batch->request->output);
    paths->name = last_component(paths->output);
}

/* `name` is the end of paths->output. */
static void name_in_tree(const struct batch *batch, int64_t input, struct file_paths *paths,
                         char *name) {
    paths->name = name;
    char *end = stpcpy(name, paths->relative);
    const struct format *format =
        batch->request->format ? batch->request->format : replacement_format(name);
    cuimg_error ignored;
    if (!format || listing_is_other(batch->listing, input) ||
        !listing_readable(batch->listing, input, &ignored))
        return;
    if (has_image_extension(name))
        end = strrchr(name, '.');
    stpcpy(stpcpy(end, "."), format->name);
}

uint64_t draw_key(const char *relative) {
    char stem[PATH_MAX];
    snprintf(stem, sizeof stem, "%s", relative);
    if (has_image_extension(stem))
        *strrchr(stem, '.') = '\0';
    return hash_path(stem);
}

void result_paths(const struct batch *batch, int64_t index, struct file_paths *paths) {
    const int64_t input = input_of(batch, index);
    paths->relative = listing_path(batch->listing, input, paths->input);
    paths->key = draw_key(paths->relative);
    const struct listed_archive *archive = listing_archive(batch->listing, input);
    if (archive && archive->repacked)
        name_in_tree(batch, input, paths, stpcpy(name_archive(batch, archive, paths), "/"));
    else if (batch->to_directory || batch->to_archive)
        name_in_tree(batch, input, paths, append_directory(paths->output, batch->request->output));
    else
        name_single_output(batch, paths);
    if (*suffix_of(batch, index))
        name_part(paths->output, suffix_of(batch, index));
}

void batch_paths(const struct batch *batch, int64_t index, struct file_paths *paths) {
    result_paths(batch, index, paths);
    const struct listed_archive *archive = listing_archive(batch->listing, input_of(batch, index));
    if (archive)
        paths->input[strlen(archive->members.path)] = '\0';
    if (batch->to_archive) {
        name_single_output(batch, paths);
        paths->key = 0;
    } else if (archive && archive->repacked) {
        name_archive(batch, archive, paths);
        paths->relative = archive->relative;
        paths->key = 0;
    }
}

const char *origin_path(const struct batch *batch, const struct file_paths *paths) {
    return batch->to_archive ? batch->first_input : paths->input;
}

const struct format *format_of_result(const struct batch *batch, int64_t index) {
    if (batch->request->format)
        return batch->request->format;
    struct file_paths paths;
    result_paths(batch, index, &paths);
    return format_of_path(paths.output);
}

void batch_report_at(const struct batch *batch, const struct file_paths *paths,
                     cuimg_result result) {
    result.input = paths->input;
    result.output = paths->output;
    result.warnings = result.warnings ? result.warnings : &NO_WARNINGS;
    if (batch->ended)
        batch->ended(batch->user, &result);
}

void batch_report(const struct batch *batch, int64_t index, cuimg_result result) {
    struct file_paths paths;
    result_paths(batch, index, &paths);
    batch_report_at(batch, &paths, result);
}
