#include "api/owner.h"

#include "api/pixels.h"

static const struct cuimg_owner UNEDITED = {.edit = NO_EDIT};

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

bool describe_result(const cuimg_image *image, struct job *job) {
    struct cuimg_owner *owner = image->owner;
    owner->edit = job->edit;
    owner->bilevel = job->write.bilevel;
    owner->labels = job->write.labels;
    return metadata_copy(&owner->metadata, &job->decoder.metadata, &job->error);
}
