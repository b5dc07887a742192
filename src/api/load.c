#include "api/files.h"
#include "api/owner.h"
#include "api/pixels.h"
#include "core/input.h"

static bool open_file(struct decoder *decoder, const cuimg_context *context, struct bytes file,
                      const cuimg_load_options *options, cuimg_error *error) {
    const struct read_options read = import_load_options(context, options);
    struct input input = input_of_memory(file);
    return decoder_open(decoder, &input, &read, context_pool(context), error);
}

bool cuimg_load_memory(cuimg_context *context, const void *data, size_t size,
                       const cuimg_load_options *options, cuimg_image *image, cuimg_error *error) {
    error = OR_ZEROS(cuimg_error, error);
    options = OR_ZEROS(cuimg_load_options, options);
    struct decoder decoder;
    if (!open_file(&decoder, context, (struct bytes){data, size}, options, error))
        return false;
    const struct cuimg_owner file = {.metadata = decoder.metadata,
                                     .edit = {.oriented = !options->no_orient,
                                              .scale_x = 1,
                                              .scale_y = 1,
                                              .transform = IDENTITY_TRANSFORM}};
    const struct plan_request request = {.in = decoder.rows->shape,
                                         .max_pixels = context_max_pixels(context),
                                         .orientation =
                                             options->no_orient ? 0 : decoder.metadata.orientation};
    struct plan plan;
    bool ok = plan_without_steps(&plan, &request, error);
    if (ok) {
        ok = derive_image(context, &plan, decoder.rows, &file, image, error);
        plan_free(&plan);
    }
    decoder_close(&decoder);
    return ok;
}

bool cuimg_load(cuimg_context *context, const char *path, const cuimg_load_options *options,
                cuimg_image *image, cuimg_error *error) {
    error = OR_ZEROS(cuimg_error, error);
    struct buffer file = {0};
    const bool ok = read_file(path, &file, error) &&
                    cuimg_load_memory(context, file.data, file.size, options, image, error);
    buffer_free(&file);
    return about_file(path, ok, error);
}

static cuimg_file_info describe_file(const struct decoder *decoder) {
    cuimg_file_info info = {.format = decoder->format->name,
                            .shape = export_shape(decoder->rows->shape),
                            .stored_bits = decoder->stored_bits,
                            .has_palette = decoder->indexed,
                            .decoding_bytes = decoder->file.size + decoder->held_bytes};
    metadata_describe(&decoder->metadata, &info);
    return info;
}

static bool pass_over(void *context, const struct view *band, cuimg_error *error) {
    return true;
}

bool cuimg_inspect_memory(cuimg_context *context, const void *data, size_t size,
                          const cuimg_load_options *options, bool check, cuimg_file_info *info,
                          cuimg_error *error) {
    error = OR_ZEROS(cuimg_error, error);
    options = OR_ZEROS(cuimg_load_options, options);
    struct decoder decoder;
    if (!open_file(&decoder, context, (struct bytes){data, size}, options, error))
        return false;
    const bool ok = !check || rows_for_each_band(decoder.rows, NULL, pass_over, NULL, error);
    if (ok)
        *info = describe_file(&decoder);
    decoder_close(&decoder);
    return ok;
}

bool cuimg_inspect(cuimg_context *context, const char *path, const cuimg_load_options *options,
                   bool check, cuimg_file_info *info, cuimg_error *error) {
    error = OR_ZEROS(cuimg_error, error);
    struct buffer file = {0};
    const bool ok =
        read_file(path, &file, error) &&
        cuimg_inspect_memory(context, file.data, file.size, options, check, info, error);
    buffer_free(&file);
    return about_file(path, ok, error);
}
