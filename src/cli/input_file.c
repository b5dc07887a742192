#include "cli/input_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <unistd.h>

#include "cli/operands.h"

/* A small file is read at once, which is quicker than opening it twice. */
enum { SMALL_FILE_BYTES = 1 << 20, LEAST_GROWTH = 64 << 10, PIPE_START_BYTES = 16 << 20 };

/* The library loads a file each time that it opens a page, unless that is a large TIFF. */
enum { LARGE_TIFF_BYTES = 16 << 20 };

/* A pipe has no size to go by, so it is judged once by its start. Any fault but these two may be
 * only that the rest is missing. */
static bool check_start(const struct input_file *input, const struct reader *reader,
                        cuimg_error *error) {
    const cuimg_load_options options = {.name = input->path};
    cuimg_file_info info;
    return input->is_file || reader->options->raw.width ||
           cuimg_inspect_memory(reader->cpu, input->bytes, input->size, &options, false, &info,
                                error) ||
           (error->status != CUIMG_ERROR_LIMIT && error->remedy != CUIMG_REMEDY_OTHER_READER);
}

/* On entry, the size is what is expected. */
static bool read_to_end(struct input_file *input, int descriptor, const struct reader *reader,
                        cuimg_error *error) {
    size_t capacity = 0, wanted = input->size + LEAST_GROWTH;
    bool judged = false;
    for (input->size = 0;;) {
        if (input->size == capacity) {
            if (!judged && capacity >= PIPE_START_BYTES && !check_start(input, reader, error))
                return false;
            judged = capacity >= PIPE_START_BYTES;
            void *grown = realloc(input->bytes, wanted);
            if (!grown)
                return out_of_memory(error);
            input->bytes = grown;
            capacity = wanted;
            wanted += wanted / 2;
        }
        const ssize_t count =
            read(descriptor, (char *)input->bytes + input->size, capacity - input->size);
        if (count == 0)
            return true;
        if (count > 0)
            input->size += (size_t)count;
        else if (errno != EINTR)
            return system_failure(error, "cannot read");
    }
}

static bool read_whole(struct input_file *input, const struct reader *reader, cuimg_error *error) {
    if (input->bytes)
        return true;
    if (names_standard_stream(input->path))
        return read_to_end(input, STDIN_FILENO, reader, error);
    const int descriptor = open(input->path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return system_failure(error, "cannot open");
    const bool ok = read_to_end(input, descriptor, reader, error);
    close(descriptor);
    return ok;
}

static cuimg_load_options load_options(const struct input_file *input,
                                       const struct reader *reader) {
    cuimg_load_options options = reader->options->runner.load;
    options.warnings = input->warnings;
    options.name = input->path;
    options.page = input->page;
    options.exact = reader->options->command == COMMAND_COMPARE;
    return options;
}

static bool without_path(const struct input_file *input, bool ok, cuimg_error *error) {
    if (!ok)
        unblame(error, input->path);
    return ok;
}

static bool inspect(struct input_file *input, const struct reader *reader, bool check,
                    cuimg_error *error) {
    const cuimg_load_options options = load_options(input, reader);
    if (input->bytes)
        return cuimg_inspect_memory(reader->cpu, input->bytes, input->size, &options, check,
                                    &input->info, error);
    return without_path(
        input, cuimg_inspect(reader->cpu, input->path, &options, check, &input->info, error),
        error);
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
    if (error->status == CUIMG_ERROR_IO || error->status == CUIMG_ERROR_MEMORY)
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

static bool open_path(struct input_file *input, const struct reader *reader, cuimg_claim *claim,
                      cuimg_error *error) {
    struct stat status = {0};
    if (!names_standard_stream(input->path) && stat(input->path, &status) != 0)
        return system_failure(error, "cannot open");
    input->is_file = S_ISREG(status.st_mode);
    input->size = input->is_file ? (size_t)status.st_size : 0;
    if (input->size <= SMALL_FILE_BYTES && !read_whole(input, reader, error))
        return false;
    cuimg_claim_memory(claim, input->size);
    return true;
}

bool input_file_open(struct input_file *input, const struct reader *reader,
                     const cuimg_listing *listing, int64_t index, cuimg_claim *claim,
                     cuimg_error *error) {
    cuimg_listing_path(listing, index, input->path);
    if (reader->options->runner.pages) {
        input->page = CUIMG_FIRST_PAGE;
        input->page_number = 1;
    }
    return cuimg_listing_readable(listing, index, error) &&
           cuimg_listing_read_member(listing, index, claim, &input->bytes, &input->size, error) &&
           (input->bytes || open_path(input, reader, claim, error)) &&
           examine(input, reader, error);
}

bool input_file_next_page(struct input_file *input, const struct reader *reader,
                          cuimg_error *error) {
    cuimg_image_free(&input->image);
    input->page = input->info.next_page;
    input->page_number++;
    const bool is_large_tiff =
        strcmp(input->info.format, "tif") == 0 && input->size > LARGE_TIFF_BYTES;
    return (is_large_tiff || read_whole(input, reader, error)) &&
           inspect(input, reader, false, error);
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
        const bool ok = read_whole(input, reader, error) && check_raw_size(input, error);
        input->image = (cuimg_image){.shape = input->info.shape, .pixels = input->bytes};
        return ok;
    }
    const cuimg_load_options options = load_options(input, reader);
    if (input->bytes)
        return cuimg_load_memory(reader->cpu, input->bytes, input->size, &options, &input->image,
                                 error);
    return without_path(input, cuimg_load(reader->cpu, input->path, &options, &input->image, error),
                        error);
}

void input_file_free(struct input_file *input) {
    cuimg_image_free(&input->image);
    free(input->bytes);
}
