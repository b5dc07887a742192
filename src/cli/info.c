/* cuimg info INPUT... */
#include <math.h>

#include "cli/fetched.h"
#include "cli/page.h"

struct inspection {
    bool ok;
    cuimg_error error;
    cuimg_warnings warnings;
    cuimg_file_info info;
};

static void inspect_file(void *context, int64_t index, void *result, cuimg_claim *claim) {
    const struct reader *reader = context;
    struct inspection *inspection = result;
    char path[CUIMG_PATH_SIZE];
    cuimg_listing_path(reader->inputs, index, path);
    struct fetched input = {.path = path, .warnings = &inspection->warnings};
    cuimg_error *error = &inspection->error;
    inspection->ok = cuimg_listing_readable(reader->inputs, index, error) &&
                     fetched_examine(&input, reader, claim, error);
    if (inspection->ok && reader->options->check) {
        cuimg_claim_memory(claim, input.info.decoding_bytes);
        inspection->ok = fetched_check(&input, reader, error);
    }
    inspection->info = input.info;
    fetched_free(&input);
}

static void write_json(const char *path, const struct inspection *inspection) {
    const cuimg_file_info *info = &inspection->info;
    struct json json = json_begin_line(stdout);
    json_string(&json, "file", path);
    json_bool(&json, "ok", true);
    json_string(&json, "format", info->format);
    json_integer(&json, "width", info->shape.width);
    json_integer(&json, "height", info->shape.height);
    json_layout(&json, info->shape);
    json_integer(&json, "stored_bits", info->stored_bits);
    json_bool(&json, "palette", info->has_palette);
    json_bool(&json, "cmyk", info->is_cmyk);
    json_integer(&json, "orientation", info->orientation);
    json_number(&json, "dpi_x", info->dpi_x > 0 ? info->dpi_x : NAN);
    json_number(&json, "dpi_y", info->dpi_y > 0 ? info->dpi_y : NAN);
    json_bool(&json, "icc", info->has_profile);
    json_bool(&json, "colour_chunks", info->has_colour_chunks);
    json_bool(&json, "exif", info->has_exif);
    json_bool(&json, "xmp", info->has_xmp);
    json_bool(&json, "iptc", info->has_iptc);
    json_bool(&json, "gps", info->has_gps);
    json_bool(&json, "text", info->has_text);
    json_warnings(&json, &inspection->warnings);
    json_end_line(&json);
}

static void print_info(const char *path, const cuimg_file_info *info) {
    struct phrase notes = {0};
    if (info->is_cmyk)
        phrase_add(&notes, ", stored as CMYK");
    else if (info->has_palette ||
             (!info->shape.maxval && info->stored_bits != sample_bits(info->shape)))
        phrase_add(&notes, ", stored as %d-bit%s", info->stored_bits,
                   info->has_palette ? " palette" : "");
    if (info->orientation != 1)
        phrase_add(&notes, ", orientation %d", info->orientation);
    if (info->dpi_x > 0)
        phrase_add(&notes, ", %.4gx%.4g dpi", info->dpi_x, info->dpi_y);
    const struct {
        bool present;
        const char *name;
    } parts[] = {{info->has_profile, "ICC profile"},
                 {info->has_colour_chunks, "colour chunks"},
                 {info->has_exif, "EXIF"},
                 {info->has_xmp, "XMP"},
                 {info->has_iptc, "IPTC"},
                 {info->has_gps, "GPS"},
                 {info->has_text, "text"}};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (parts[i].present)
            phrase_add(&notes, ", %s", parts[i].name);
    print_line(stdout, "%s: %s %s%s", path, info->format, cuimg_describe_shape(info->shape).whole,
               notes.text);
}

static void report_file(void *context, int64_t index, void *result) {
    struct reader *reader = context;
    const struct inspection *inspection = result;
    char path[CUIMG_PATH_SIZE];
    cuimg_listing_path(reader->inputs, index, path);
    say_warnings(path, &inspection->warnings);
    if (!inspection->ok)
        report_failed_file(reader, path, &inspection->error, &inspection->warnings);
    else if (reader->options->json)
        write_json(path, inspection);
    else if (!reader->options->quiet)
        print_info(path, &inspection->info);
}

enum exit_code info_command(const struct options *options) {
    struct reader reader;
    if (reader_open(&reader, options, false) &&
        reader_list(&reader, options->operands, options->operand_count))
        reader_run(&reader,
                   &(cuimg_loop){cuimg_listing_count(reader.inputs), sizeof(struct inspection),
                                 &reader, inspect_file, report_file});
    return reader_close(&reader);
}
