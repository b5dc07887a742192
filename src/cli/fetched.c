#include "cli/fetched.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "cli/operands.h"

/* A small file is read at once, which is quicker than opening it twice. */
enum { SMALL_FILE_BYTES = 1 << 20, LEAST_GROWTH = 64 << 10 };

/* On entry, the size is what is expected. */
static bool read_to_end(struct fetched *input, int descriptor, cuimg_error *error) {
    size_t capacity = 0, wanted = input->size + LEAST_GROWTH;
    for (input->size = 0;;) {
        if (input->size == capacity) {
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

bool fetched_read(struct fetched *input, cuimg_error *error) {
    if (input->bytes)
        return true;
    if (names_standard_stream(input->path))
        return read_to_end(input, STDIN_FILENO, error);
    const int descriptor = open(input->path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return system_failure(error, "cannot open");
    const bool ok = read_to_end(input, descriptor, error);
    close(descriptor);
    return ok;
}

static cuimg_load_options load_options(const struct fetched *input, const struct reader *reader) {
    cuimg_load_options options = reader->options->runner.load;
    options.warnings = input->warnings;
    options.name = input->path;
    options.exact = reader->options->command == COMMAND_COMPARE;
    return options;
}

static bool without_path(const struct fetched *input, bool ok, cuimg_error *error) {
    if (!ok)
        unblame(error, input->path);
    return ok;
}

static bool inspect(struct fetched *input, const struct reader *reader, bool check,
                    cuimg_error *error) {
    const cuimg_load_options options = load_options(input, reader);
    if (input->bytes)
        return cuimg_inspect_memory(reader->cpu, input->bytes, input->size, &options, check,
                                    &input->info, error);
    return without_path(
        input, cuimg_inspect(reader->cpu, input->path, &options, check, &input->info, error),
        error);
}

static bool check_raw_size(const struct fetched *input, cuimg_error *error) {
    const cuimg_shape shape = input->info.shape;
    const double size = (double)cuimg_row_size(shape) * (double)shape.height;
    if ((double)input->size == size)
        return true;
    set_failure(error, CUIMG_ERROR_CORRUPT, "has %zu bytes, but raw %s takes %.0f", input->size,
                cuimg_describe_shape(shape).whole, size);
    return false;
}

/* On entry, `error` says why the file is no image. Raw samples may start like one by chance. */
static bool take_as_raw(struct fetched *input, cuimg_shape shape, cuimg_error *error) {
    if (error->status == CUIMG_ERROR_IO || error->status == CUIMG_ERROR_MEMORY)
        return false;
    input->is_raw = true;
    input->info = (cuimg_file_info){.shape = shape};
    if (input->warnings)
        input->warnings->count = 0;
    cuimg_error wrong_size;
    if (check_raw_size(input, &wrong_size))
        return true;
    const char *dot = strrchr(input->path, '.');
    if (!dot || !cuimg_format_named(dot + 1))
        *error = wrong_size;
    return false;
}

bool fetched_examine(struct fetched *input, const struct reader *reader, cuimg_claim *claim,
                     cuimg_error *error) {
    struct stat status = {0};
    if (!names_standard_stream(input->path) && stat(input->path, &status) != 0)
        return system_failure(error, "cannot open");
    input->size = S_ISREG(status.st_mode) ? (size_t)status.st_size : 0;
    if (input->size <= SMALL_FILE_BYTES && !fetched_read(input, error))
        return false;
    cuimg_claim_memory(claim, input->size);
    const cuimg_shape raw = reader->options->raw;
    return inspect(input, reader, false, error) || (raw.width && take_as_raw(input, raw, error));
}

uint64_t fetched_image_bytes(const struct fetched *input) {
    cuimg_shape shape = input->info.shape;
    if (input->info.stored_bits == CHAR_BIT * sizeof(double))
        shape.sample = CUIMG_F64;
    return cuimg_row_size(shape) * (uint64_t)shape.height;
}

uint64_t fetched_loading_bytes(const struct fetched *input) {
    return input->info.decoding_bytes + fetched_image_bytes(input);
}

bool fetched_check(struct fetched *input, const struct reader *reader, cuimg_error *error) {
    return inspect(input, reader, true, error);
}

bool fetched_load(struct fetched *input, const struct reader *reader, cuimg_error *error) {
    if (input->is_raw) {
        const bool ok = fetched_read(input, error) && check_raw_size(input, error);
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

void fetched_free(struct fetched *input) {
    cuimg_image_free(&input->image);
    free(input->bytes);
}
