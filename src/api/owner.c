#include "api/owner.h"

#include "api/pixels.h"
#include "formats/metadata/colour.h"

static const struct cuimg_owner UNEDITED = {
    .edit = {.scale_x = 1, .scale_y = 1, .transform = {{{1, 0, 0}, {0, 1, 0}}, true}}};

const struct cuimg_owner *owner_of(const cuimg_image *image) {
    return image->owner ? image->owner : &UNEDITED;
}

bool create_owned_image(struct shape shape, cuimg_image *image, cuimg_error *error) {
    struct cuimg_owner *owner = allocate(1, sizeof *owner, error);
    if (!owner)
        return false;
    *owner = UNEDITED;
    if (!image_create(&owner->image, shape, error)) {
        free(owner);
        return false;
    }
    const struct view *view = &owner->image.view;
    *image = (cuimg_image){export_shape(shape), view->data, (size_t)view->pitch, owner};
    return true;
}

void cuimg_image_free(cuimg_image *image) {
    if (!image)
        return;
    if (image->owner) {
        image_free(&image->owner->image);
        metadata_free(&image->owner->metadata);
        free(image->owner);
    }
    *image = (cuimg_image){0};
}

static struct edit edit_after(struct edit before, const struct plan *plan) {
    return (struct edit){
        .oriented = before.oriented,
        .transposed = before.transposed != plan->transposed,
        .new_values = before.new_values || !plan->keeps_bilevel,
        .transform = transform_then(before.transform, plan->transform),
        .scale_x = plan->scale_x * (plan->transposed ? before.scale_y : before.scale_x),
        .scale_y = plan->scale_y * (plan->transposed ? before.scale_x : before.scale_y),
    };
}

bool derive_image(const cuimg_context *context, const struct plan *plan, struct row_source *input,
                  const struct cuimg_owner *source, cuimg_image *result, cuimg_error *error) {
    cuimg_image image;
    if (!create_owned_image(plan->out, &image, error))
        return false;
    struct cuimg_owner *owner = image.owner;
    owner->edit = edit_after(source->edit, plan);
    owner->bilevel = plan->bilevel || (source->bilevel && plan->keeps_bilevel);
    owner->labels = source->labels;
    if (!metadata_copy(&owner->metadata, &source->metadata, error) ||
        !run_plan(context, plan, input, &owner->image.view, error)) {
        cuimg_image_free(&image);
        return false;
    }
    if (plan->made_srgb)
        colour_made_srgb(&owner->metadata);
    *result = image;
    return true;
}
