#include "api/files.h"
#include "api/owner.h"
#include "api/pixels.h"

/* How one image is to be written. */
struct saving {
    const cuimg_context *context;
    const cuimg_save_options *options;
    const struct cuimg_owner *owner;
    struct image image;
    const struct format *format;
    struct write_options write;
};

/* The caller may have drawn on the result of a threshold. */
static bool only_black_and_white(const struct image *image) {
    bool other = !same_layout(image->shape.layout, make_layout(1, SAMPLE_U8));
    for (int64_t y = 0; !other && y < image->shape.height; y++) {
        const uint8_t *row = view_row(&image->view, y);
        uint8_t grays = 0;
        for (int64_t x = 0; x < image->shape.width; x++)
            grays |= row[x] != 0 && row[x] != UINT8_MAX;
        other = grays;
    }
    return !other;
}

static bool write_rows(const struct saving *saving, struct row_source *rows, struct sink *sink,
                       cuimg_error *error) {
    struct metadata metadata;
    if (!saving->format->check(rows->shape, &saving->write, error) ||
        !metadata_copy(&metadata, &saving->owner->metadata, error))
        return false;
    struct edit edit = saving->owner->edit;
    edit.layout = rows->shape.layout;
    edit.width = rows->shape.width;
    edit.height = rows->shape.height;
    cuimg_warnings warnings = {0};
    const bool ok =
        metadata_follow(&metadata, &edit, saving->format, &saving->write, &warnings, error) &&
        saving->format->write(rows, &metadata, &saving->write, sink, context_pool(saving->context),
                              error);
    if (ok)
        export_warnings(&warnings, saving->options);
    metadata_free(&metadata);
    return ok;
}

/* `path` only names the format, and may be NULL. */
static bool encode(const cuimg_context *context, const cuimg_image *image, const char *path,
                   const cuimg_save_options *options, struct sink *sink, cuimg_error *error) {
    struct saving saving = {.context = context, .options = options, .owner = owner_of(image)};
    if (!import_image(image, &saving.image, error) ||
        !import_save_options(options, path, &saving.format, &saving.write, error))
        return false;
    saving.write.bilevel = saving.owner->bilevel && only_black_and_white(&saving.image);
    saving.write.labels = saving.owner->labels;
    saving.write.keep_non_finite = !image->owner; /* the caller's own, and no step's overflow */
    const struct plan_request request = {.in = saving.image.shape,
                                         .max_pixels = UINT64_MAX,
                                         .widen = !saving.format->keeps_white,
                                         .labels = saving.owner->labels};
    static const struct chain NO_STEPS;
    struct plan plan;
    if (!plan_chain(&plan, &NO_STEPS, &request, error))
        return false;
    struct row_source pixels = resident_rows(saving.image.shape, saving.image.view);
    struct row_source *rows = context_rows(context, &plan, &pixels, error);
    const bool ok = rows && write_rows(&saving, rows, sink, error);
    rows_close(rows);
    plan_free(&plan);
    return ok;
}

bool cuimg_save(cuimg_context *context, const cuimg_image *image, const char *path,
                const cuimg_save_options *options, cuimg_error *error) {
    error = OR_ZEROS(cuimg_error, error);
    options = OR_ZEROS(cuimg_save_options, options);
    struct output output = save_destination(path, options);
    if (encode(context, image, path, options, &output.sink, error))
        return about_file(path, output_commit(&output, error), error);
    output_discard(&output);
    return about_file(path, false, error);
}

bool cuimg_save_memory(cuimg_context *context, const cuimg_image *image,
                       const cuimg_save_options *options, void **data, size_t *size,
                       cuimg_error *error) {
    struct memory_sink memory = memory_sink();
    if (!encode(context, image, NULL, OR_ZEROS(cuimg_save_options, options), &memory.sink,
                OR_ZEROS(cuimg_error, error))) {
        buffer_free(&memory.buffer);
        return false;
    }
    *data = memory.buffer.data;
    *size = memory.buffer.size;
    return true;
}
