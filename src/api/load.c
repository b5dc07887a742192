#include "api/files.h"
#include "api/owner.h"
#include "api/pixels.h"

static bool open_file(struct decoder *decoder, const cuimg_context *context, struct input *input,
                      const cuimg_load_options *options, enum reading reading, cuimg_error *error) {
    struct read_options read = import_load_options(context, options);
    read.reading = reading;
    read.keep_float64 = options->exact && reading == READ_IMAGE;
    read.keep_non_finite = options->exact || reading != READ_IMAGE;
    read.pages = options->page != 0;
    read.page = read.pages ? options->page - CUIMG_FIRST_PAGE : 0;
    if (read.page > 0 && read.page >= input->size)
        return fail(error, CUIMG_ERROR_USAGE, "there is no page at that place");
    input->name = input->name ? input->name : options->name;
    return decoder_open(decoder, input, &read, context_pool(context), error);
}

static int orientation_to_apply(const struct decoder *decoder, const cuimg_load_options *options) {
    return options->no_orient ? 0 : decoder->metadata.orientation;
}

static bool decode_upright(const cuimg_context *context, const struct decoder *decoder,
                           const cuimg_load_options *options, cuimg_image *image,
                           cuimg_error *error) {
    const struct cuimg_owner file = {.metadata = decoder->metadata,
                                     .edit = {.oriented = !options->no_orient,
                                              .scale_x = 1,
                                              .scale_y = 1,
                                              .transform = IDENTITY_TRANSFORM},
                                     .bilevel = decoder->bilevel,
                                     .labels = options->labels};
    const struct plan_request request = {.in = decoder->rows->shape,
                                         .max_pixels = context_max_pixels(context),
                                         .orientation = orientation_to_apply(decoder, options)};
    struct plan plan;
    if (!plan_without_steps(&plan, &request, error))
        return false;
    const bool ok = derive_image(context, &plan, decoder->rows, &file, image, error);
    plan_free(&plan);
    return ok;
}

static bool load_float64(struct row_source *rows, cuimg_image *image, cuimg_error *error) {
    if (!create_owned_image(rows->shape, image, error))
        return false;
    image->shape.width /= 2;
    image->shape.sample = CUIMG_F64;
    if (rows->read(rows, &image->owner->image.view, error))
        return true;
    cuimg_image_free(image);
    return false;
}

static bool load(const cuimg_context *context, struct input *input,
                 const cuimg_load_options *options, cuimg_image *image, cuimg_error *error) {
    options = OR_ZEROS(cuimg_load_options, options);
    struct decoder decoder;
    if (!open_file(&decoder, context, input, options, READ_IMAGE, error))
        return false;
    const bool ok = decoder.float64 ? load_float64(decoder.rows, image, error)
                                    : decode_upright(context, &decoder, options, image, error);
    decoder_close(&decoder);
    return ok;
}

bool cuimg_load_memory(cuimg_context *context, const void *data, size_t size,
                       const cuimg_load_options *options, cuimg_image *image, cuimg_error *error) {
    struct input input = input_of_memory((struct bytes){data, size});
    return load(context, &input, options, image, OR_ZEROS(cuimg_error, error));
}

bool cuimg_load(cuimg_context *context, const char *path, const cuimg_load_options *options,
                cuimg_image *image, cuimg_error *error) {
    error = OR_ZEROS(cuimg_error, error);
    struct buffer file = {0};
    struct input input;
    const bool ok =
        input_open(&input, path, &file, error) && load(context, &input, options, image, error);
    input_close(&input);
    buffer_free(&file);
    return about_file(path, ok, error);
}

static cuimg_file_info describe_file(const struct decoder *decoder, const struct input *input,
                                     const cuimg_load_options *options) {
    const struct shape shape = decoder->rows->shape;
    /* The first upright row may be made of the last stored ones. */
    const bool turned = orientation_to_apply(decoder, options) != 0;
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

static bool inspect(const cuimg_context *context, struct input *input,
                    const cuimg_load_options *options, bool check, cuimg_file_info *info,
                    cuimg_error *error) {
    options = OR_ZEROS(cuimg_load_options, options);
    struct decoder decoder;
    if (!open_file(&decoder, context, input, options, check ? READ_BANDS : READ_HEADER, error))
        return false;
    const bool ok =
        !check || rows_for_each_band(decoder.rows, NULL, pass_over, context_pool(context), error);
    if (ok)
        *info = describe_file(&decoder, input, options);
    decoder_close(&decoder);
    return ok;
}

bool cuimg_inspect_memory(cuimg_context *context, const void *data, size_t size,
                          const cuimg_load_options *options, bool check, cuimg_file_info *info,
                          cuimg_error *error) {
    struct input input = input_of_memory((struct bytes){data, size});
    return inspect(context, &input, options, check, info, OR_ZEROS(cuimg_error, error));
}

bool cuimg_inspect(cuimg_context *context, const char *path, const cuimg_load_options *options,
                   bool check, cuimg_file_info *info, cuimg_error *error) {
    error = OR_ZEROS(cuimg_error, error);
    struct buffer file = {0};
    struct input input;
    const bool ok = input_open(&input, path, &file, error) &&
                    inspect(context, &input, options, check, info, error);
    input_close(&input);
    buffer_free(&file);
    return about_file(path, ok, error);
}
