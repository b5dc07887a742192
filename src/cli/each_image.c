#include "cli/each_image.h"

#include <inttypes.h>
#include <string.h>

struct file_results {
    char *results; /* one for each page that was done */
    int64_t count, capacity;
    bool ok;
    cuimg_error error;
    cuimg_warnings warnings;
};

static bool work_on_page(const struct image_loop *loop, struct input_file *input,
                         cuimg_claim *claim, struct file_results *file) {
    if (file->count == file->capacity) {
        const int64_t capacity = 2 * file->capacity + 1;
        char *grown = reallocarray(file->results, (size_t)capacity, loop->result_size);
        if (!grown)
            return out_of_memory(&file->error);
        file->results = grown;
        file->capacity = capacity;
    }
    void *result = file->results + (size_t)file->count * loop->result_size;
    if (!loop->work(loop->user, input, claim, memset(result, 0, loop->result_size), &file->error))
        return false;
    file->count++;
    return true;
}

static void work_on_file(void *context, int64_t index, void *result, cuimg_claim *claim) {
    const struct image_loop *loop = context;
    const struct reader *reader = loop->reader;
    struct file_results *file = result;
    struct input_file input = {.warnings = &file->warnings};
    bool ok = input_file_open(&input, reader, reader->inputs, index, claim, &file->error) &&
              work_on_page(loop, &input, claim, file);
    while (ok && input_file_has_more_pages(&input))
        ok = input_file_next_page(&input, reader, &file->error) &&
             work_on_page(loop, &input, claim, file);
    if (!ok)
        blame_page(&file->error, &input);
    file->ok = ok;
    input_file_free(&input);
}

static void report_file(void *context, int64_t index, void *result) {
    const struct image_loop *loop = context;
    struct file_results *file = result;
    char path[CUIMG_PATH_SIZE];
    cuimg_listing_path(loop->reader->inputs, index, path);
    say_warnings(path, &file->warnings);
    for (int64_t i = 0; i < file->count; i++) {
        const int64_t page = loop->reader->options->runner.pages ? i + 1 : 0;
        loop->report(loop->user, &(struct subject){path, page, &file->warnings},
                     file->results + (size_t)i * loop->result_size);
    }
    if (!file->ok)
        report_failed_file(loop->reader, path, &file->error, &file->warnings);
    free(file->results);
}

void for_each_image(const struct image_loop *loop) {
    reader_run(loop->reader,
               &(cuimg_loop){cuimg_listing_count(loop->reader->inputs), sizeof(struct file_results),
                             (void *)loop, work_on_file, report_file});
}

void print_about(const struct subject *subject, const char *text) {
    if (subject->page)
        print_line(stdout, "%s: page %" PRId64 ": %s", subject->path, subject->page, text);
    else
        print_line(stdout, "%s: %s", subject->path, text);
}

struct json json_begin_about(const struct subject *subject) {
    struct json json = json_begin_line(stdout);
    json_string(&json, "file", subject->path);
    if (subject->page)
        json_integer(&json, "page", subject->page);
    return json;
}
