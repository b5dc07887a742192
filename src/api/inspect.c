/* Describing a file, and checking it without keeping its pixels. */
#include "api/files.h"

static cuimg_file_info describe_file(const struct decoder *decoder, const struct input *input,
                                     const cuimg_load_options *options) {
    const struct shape shape = decoder->rows->shape;
    /* The first upright row may be made of the last stored ones. */
    const bool turned = !options->no_orient && decoder->metadata.orientation != 0;
    cuimg_file_info info = {.format = decoder->format->name,
                            .shape = export_shape(shape),
                            .stored_bits = decoder->stored_bits,
                            .is_cmyk = decoder->cmyk,
                            .has_palette = decoder->indexed,
                            .decoding_bytes =
                                input->size + decoder->held_bytes +
                                (uint64_t)(turned ? row_bytes(shape) * shape.height : 0)};
    metadata_describe(&decoder->metadata, &info);
    info.next_page = decoder->next_page ? decoder->next_page + CUIMG_FIRST_PAGE : 0;
    info.has_profile |= decoder->profile_spent;
    return info;
}

static bool pass_over(void *pool, const struct view *band, cuimg_error *error) {
    return pool_check_interruption(pool, error);
}

static bool inspect(const cuimg_context *context, struct given_file file,
                    const cuimg_load_options *options, bool check, cuimg_file_info *info,
                    cuimg_error *error) {
    error = OR_ZEROS(cuimg_error, error);
    options = OR_ZEROS(cuimg_load_options, options);
    struct read_options read = import_load_options(context, options);
    read.reading = check ? READ_BANDS : READ_HEADER;
    read.keep_non_finite = true;
    struct decoder decoder = {0};
    const bool ok =
        given_file_open(&file, options, &read, error) &&
        decoder_open(&decoder, &file.input, &read, context_pool(context), error) &&
        (!check || rows_for_each_band(decoder.rows, NULL, pass_over, context_pool(context), error));
    if (ok)
        *info = describe_file(&decoder, &file.input, options);
    decoder_close(&decoder);
    given_file_close(&file);
    return about_file(file.path, ok, error);
}

bool cuimg_inspect(cuimg_context *context, const char *path, const cuimg_load_options *options,
                   bool check, cuimg_file_info *info, cuimg_error *error) {
    return inspect(context, (struct given_file){.path = path}, options, check, info, error);
}

bool cuimg_inspect_memory(cuimg_context *context, const void *data, size_t size,
                          const cuimg_load_options *options, bool check, cuimg_file_info *info,
                          cuimg_error *error) {
    return inspect(context, (struct given_file){.bytes = {data, size}}, options, check, info,
                   error);
}

bool cuimg_inspect_entry(cuimg_context *context, cuimg_entry *entry,
                         const cuimg_load_options *options, bool check, cuimg_file_info *info,
                         cuimg_error *error) {
    return inspect(context, (struct given_file){.entry = entry}, options, check, info, error);
}
