#include "formats/metadata/preview.h"

enum { MIN_JPEG_BYTES = 64 }; /* its quantisation table alone */

size_t bytes_before_jpeg(struct bytes bytes) {
    if (bytes.size < MIN_JPEG_BYTES)
        return bytes.size;
    /* FF D8 FF, or D8 FF DB, since some maker notes overwrite the first byte. */
    const uint8_t *at = bytes.data, *last = end_of(bytes) - 2;
    for (; at < last && (at = memchr(at, 0xd8, (size_t)(last - at))); at++)
        if (at[1] == 0xff && (at[2] == 0xdb || (at > bytes.data && at[-1] == 0xff)))
            return (size_t)(at - bytes.data);
    return bytes.size;
}

bool is_encoded_picture(struct bytes text) {
    static const char *const starts[] = {"/9j/", "iVBORw0KGg", "R0lGOD", "data:image/"};
    return starts_with_any(text, starts, COUNT_OF(starts));
}
