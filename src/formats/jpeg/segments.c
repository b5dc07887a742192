#include "formats/jpeg/segments.h"

#include "core/vectorise.h"
#include "kernels/common/arithmetic.h"
#include "kernels/jpeg/jpeg.h"

enum { FIRST_MARKER = 0xc0, SEARCHED_BYTES = 512 };

bool take_segment_data(struct bytes *rest, struct bytes *data) {
    if (rest->size < SEGMENT_LENGTH_BYTES)
        return false;
    const size_t length =
        (size_t)max64(SEGMENT_LENGTH_BYTES, load_big_endian(rest->data, SEGMENT_LENGTH_BYTES));
    if (length > rest->size)
        return false;
    *data = (struct bytes){rest->data + SEGMENT_LENGTH_BYTES, length - SEGMENT_LENGTH_BYTES};
    *rest = bytes_after(*rest, length);
    return true;
}

/* Any number of 0xFF may come before a marker. */
SPECIALISED bool ends_scan(const uint8_t *at) {
    return (at[0] == JPEG_MARKER) & ((uint8_t)(at[1] - FIRST_MARKER) < JPEG_MARKER - FIRST_MARKER) &
           ((uint8_t)(at[1] - JPEG_FIRST_RESTART) >= JPEG_RESTART_MARKERS);
}

/* Every file is searched, also one that the GPU decodes, and memchr() would stop at each stuffed
 * byte. */
VECTORISED static size_t count_coded_bytes(struct bytes bytes) {
    size_t count = 0;
    for (; count + SEARCHED_BYTES < bytes.size; count += SEARCHED_BYTES) {
        uint8_t found = 0;
        for (size_t i = 0; i < SEARCHED_BYTES; i++)
            found |= ends_scan(bytes.data + count + i);
        if (found)
            break;
    }
    while (count + 1 < bytes.size && !ends_scan(bytes.data + count))
        count++;
    return count;
}

bool take_next_segment(struct bytes *rest, struct jpeg_segment *segment) {
    *rest = bytes_after(*rest, count_coded_bytes(*rest) + 1);
    if (rest->size == 0 || rest->data[0] == JPEG_END_OF_IMAGE)
        return false;
    segment->marker = rest->data[0];
    *rest = bytes_after(*rest, 1);
    return take_segment_data(rest, &segment->data);
}
