/* cuimg info INPUT... */
#include <math.h>

#include "cli/each_image.h"
#include "cli/page.h"

static bool inspect_image(void *context, struct input_file *input, cuimg_claim *claim, void *result,
                          cuimg_error *error) {
    const struct reader *reader = context;
    *(cuimg_file_info *)result = input->info;
    if (!reader->options->check)
        return true;
    cuimg_claim_memory(claim, input->info.decoding_bytes);
    return input_file_check(input, reader, error);
}

static void write_json(const struct subject *subject, const cuimg_file_info *info) {
    struct json json = json_begin_about(subject);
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
    json_warnings(&json, subject->warnings);
    json_end_line(&json);
}

static void print_info(const struct subject *subject, const cuimg_file_info *info) {
    struct phrase notes = {0};
    phrase_add(&notes, "%s %s", info->format, cuimg_describe_shape(info->shape).whole);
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
    print_about(subject, notes.text);
}

static void report_image(void *context, const struct subject *subject, void *info) {
    const struct reader *reader = context;
    if (reader->options->json)
        write_json(subject, info);
    else if (!reader->options->quiet)
        print_info(subject, info);
}

enum exit_code info_command(const struct options *options) {
    struct reader reader;
    if (reader_open(&reader, options, false) &&
        reader_list(&reader, options->operands, options->operand_count))
        for_each_image(&(struct image_loop){&reader, sizeof(cuimg_file_info), &reader,
                                            inspect_image, report_image});
    return reader_close(&reader);
}
