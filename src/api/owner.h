/* Images that the library makes for its callers. */
#pragma once

#include "api/context.h"
#include "backend/job.h"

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

/* Tells an image that an open job has filled what the job knows of it. */
bool describe_result(const cuimg_image *image, struct job *job);
