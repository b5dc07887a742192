/* Images that the library makes for its callers. */
#pragma once

#include "api/context.h"

/* The metadata stays as it was read until a save, since only then is the format known. */
struct cuimg_owner {
    struct image image;
    struct metadata metadata;
    struct edit edit; /* since the metadata was read */
    bool bilevel;     /* from a threshold or a file of one bit, and only moved since */
    bool labels;      /* it was loaded as labels */
};

/* The image's owner, or one without metadata if the pixels are the caller's own. */
const struct cuimg_owner *owner_of(const cuimg_image *image);

/* Its pixels are not cleared. */
bool create_owned_image(struct shape shape, cuimg_image *image, cuimg_error *error);

/* Runs `plan` on `input`, whose metadata is that of `source`, into a new image. */
bool derive_image(const cuimg_context *context, const struct plan *plan, struct row_source *input,
                  const struct cuimg_owner *source, cuimg_image *result, cuimg_error *error);
