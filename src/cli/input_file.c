#include "cli/input_file.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

static cuimg_load_options load_options(const struct input_file *input,
                                       const struct reader *reader) {
    cuimg_load_options options = reader->options->runner.load;
    options.warnings = input->warnings;
    options.page = input->page;
    options.exact = reader->options->command == COMMAND_COMPARE;
    return options;
}

static bool inspect(struct input_file *input, const struct reader *reader, bool check,
                    cuimg_error *error) {
    const cuimg_load_options options = load_options(input, reader);
    return cuimg_inspect_entry(reader->cpu, input->entry, &options, check, &input->info, error);
}

static bool read_whole(struct input_file *input, cuimg_error *error) {
    const bool ok = cuimg_entry_read(input->entry, &input->bytes, error);
    input->size = cuimg_entry_size(input->entry);
    return ok;
}

static bool check_raw_size(const struct input_file *input, cuimg_error *error) {
    const cuimg_shape shape = input->info.shape;
    const double size = (double)cuimg_row_size(shape) * (double)shape.height;
    if ((double)input->size == size)
        return true;
    set_failure(error, CUIMG_ERROR_CORRUPT, "has %zu bytes, but raw %s takes %.0f", input->size,
                cuimg_describe_shape(shape).whole, size);
    return false;
}

static bool is_named_as_image(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot && cuimg_format_named(dot + 1);
}

/* On entry, `error` says why the file is no image. Raw samples may start like one by chance. */
static bool take_as_raw(struct input_file *input, cuimg_shape shape, cuimg_error *error) {
    if (error->status == CUIMG_ERROR_IO || error->status == CUIMG_ERROR_MEMORY ||
        (input->size == 0 && !read_whole(input, error)))
        return false;
    input->is_raw = true;
    input->info = (cuimg_file_info){.shape = shape};
    if (input->warnings)
        input->warnings->count = 0;
    cuimg_error wrong_size;
    if (check_raw_size(input, &wrong_size))
        return true;
    if (!is_named_as_image(input->path))
        *error = wrong_size;
    return false;
}

static bool examine(struct input_file *input, const struct reader *reader, cuimg_error *error) {
    const struct options *options = reader->options;
    if (inspect(input, reader, false, error))
        return true;
    if (options->raw.width)
        return take_as_raw(input, options->raw, error);
    if (options->command == COMMAND_COMPARE && error->status == CUIMG_ERROR_CORRUPT &&
        !is_named_as_image(input->path))
        set_failure(error, error->status, "%s; --raw WxH[xC]:TYPE reads a file with no header",
                    error->message);
    return false;
}

bool input_file_open(struct input_file *input, const struct reader *reader,
                     const cuimg_listing *listing, int64_t index, cuimg_claim *claim,
                     cuimg_error *error) {
    cuimg_listing_path(listing, index, input->path);
    if (reader->options->runner.pages) {
        input->page = CUIMG_FIRST_PAGE;
        input->page_number = 1;
    }
    input->entry = cuimg_entry_open(listing, index, error);
    if (!input->entry)
        return false;
    /* Some formats have to be read to their end even to be described. */
    input->size = cuimg_entry_size(input->entry);
    cuimg_claim_memory(claim, input->size);
    return examine(input, reader, error) &&
           (reader->options->command != COMMAND_VERIFY || read_whole(input, error));
}

bool input_file_next_page(struct input_file *input, const struct reader *reader,
                          cuimg_error *error) {
    cuimg_image_free(&input->image);
    input->page = input->info.next_page;
    input->page_number++;
    return inspect(input, reader, false, error);
}

void blame_page(cuimg_error *error, const struct input_file *input) {
    char page[32];
    snprintf(page, sizeof page, "page %" PRId64, input->page_number);
    if (input->page_number > 1)
        blame(error, page);
}

uint64_t input_file_image_bytes(const struct input_file *input) {
    cuimg_shape shape = input->info.shape;
    if (input->info.stored_bits == CHAR_BIT * sizeof(double))
        shape.sample = CUIMG_F64;
    return cuimg_row_size(shape) * (uint64_t)shape.height;
}

uint64_t input_file_loading_bytes(const struct input_file *input) {
    return input->info.decoding_bytes + input_file_image_bytes(input);
}

bool input_file_check(struct input_file *input, const struct reader *reader, cuimg_error *error) {
    return inspect(input, reader, true, error);
}

bool input_file_load(struct input_file *input, const struct reader *reader, cuimg_error *error) {
    if (input->is_raw) {
        const bool ok = read_whole(input, error) && check_raw_size(input, error);
        input->image = (cuimg_image){.shape = input->info.shape, .pixels = (void *)input->bytes};
        return ok;
    }
    const cuimg_load_options options = load_options(input, reader);
    const bool ok = cuimg_load_entry(reader->cpu, input->entry, &options, &input->image, error);
    /* The file's bytes make room for the other side of a comparison. */
    if (!input_file_has_more_pages(input)) {
        cuimg_entry_close(input->entry);
        input->entry = NULL;
    }
    return ok;
}

void input_file_free(struct input_file *input) {
    cuimg_image_free(&input->image);
    cuimg_entry_close(input->entry);
}
