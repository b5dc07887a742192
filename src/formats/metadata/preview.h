/* A preview shows the picture as it was before it was cropped or blurred, so none is carried. */
#pragma once

#include "formats/bytes.h"

/* How many bytes stand before the first JPEG: all of them if there is none. */
size_t bytes_before_jpeg(struct bytes bytes);

static inline bool holds_jpeg(struct bytes bytes) {
    return bytes_before_jpeg(bytes) < bytes.size;
}

/* Whether a text starts as a picture in Base64 does. */
bool is_encoded_picture(struct bytes text);
