/* cuimg info INPUT... */
#include <math.h>

#include "api/pixels.h"
#include "cli/reader.h"
#include "core/input.h"

struct inspection {
    bool ok;
    cuimg_error error;
    cuimg_file_info info;
};

static void inspect_file(void *context, int64_t index, void *result) {
    const struct reader *reader = context;
    struct inspection *inspection = result;
    char path[PATH_MAX];
    listing_path(reader->inputs, index, path);
    struct buffer file = {0};
    inspection->ok =
        listing_readable(reader->inputs, index, &inspection->error) &&
        read_file(unless_standard(path), &file, &inspection->error) &&
        cuimg_inspect_memory(reader->cpu, file.data, file.size, &reader->load_options,
                             reader->options->check, &inspection->info, &inspection->error);
    buffer_free(&file);
}

static void write_json(const char *path, const cuimg_file_info *info) {
    struct json json = json_begin_line(stdout);
    json_string(&json, "file", path);
    json_bool(&json, "ok", true);
    json_string(&json, "format", info->format);
    json_integer(&json, "width", info->shape.width);
    json_integer(&json, "height", info->shape.height);
    json_layout(&json, info->shape);
    json_integer(&json, "stored_bits", info->stored_bits);
    json_bool(&json, "palette", info->has_palette);
    json_integer(&json, "orientation", info->orientation);
    json_number(&json, "dpi_x", info->dpi_x > 0 ? info->dpi_x : NAN);
    json_number(&json, "dpi_y", info->dpi_y > 0 ? info->dpi_y : NAN);
    json_bool(&json, "icc", info->has_profile);
    json_bool(&json, "colour_chunks", info->has_colour_chunks);
    json_bool(&json, "exif", info->has_exif);
    json_bool(&json, "text", info->has_text);
    json_end_line(&json);
}

static void print_info(const char *path, const cuimg_file_info *info) {
    enum { PHRASE_SIZE = 48 };
    char stored[PHRASE_SIZE] = "", orientation[PHRASE_SIZE] = "", resolution[PHRASE_SIZE] = "";
    if (info->has_palette ||
        (!info->shape.maxval &&
         info->stored_bits != CHAR_BIT * sample_bytes((enum sample_type)info->shape.sample)))
        snprintf(stored, sizeof stored, ", stored as %d-bit%s", info->stored_bits,
                 info->has_palette ? " palette" : "");
    if (info->orientation != 1)
        snprintf(orientation, sizeof orientation, ", orientation %d", info->orientation);
    if (info->dpi_x > 0)
        snprintf(resolution, sizeof resolution, ", %.4gx%.4g dpi", info->dpi_x, info->dpi_y);
    print_line(stdout, "%s: %s %s%s%s%s%s%s%s%s", path, info->format,
               describe_shape(info->shape).text, stored, orientation, resolution,
               info->has_profile ? ", ICC profile" : "",
               info->has_colour_chunks ? ", colour chunks" : "", info->has_exif ? ", EXIF" : "",
               info->has_text ? ", text" : "");
}

static void report_file(void *context, int64_t index, void *result) {
    struct reader *reader = context;
    const struct inspection *inspection = result;
    char path[PATH_MAX];
    listing_path(reader->inputs, index, path);
    if (!inspection->ok)
        report_failed_file(reader, path, &inspection->error);
    else if (reader->options->json)
        write_json(path, &inspection->info);
    else if (!reader->options->quiet)
        print_info(path, &inspection->info);
}

enum exit_code info_command(const struct options *options) {
    struct reader reader;
    if (reader_open(&reader, options, false) &&
        reader_list(&reader, options->operands, options->operand_count))
        reader_run(&reader,
                   &(struct ordered_loop){listing_count(reader.inputs), sizeof(struct inspection),
                                          &reader, inspect_file, report_file});
    return reader_close(&reader);
}
