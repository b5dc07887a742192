/* Finds a JPEG's segments without decoding the scans between them. */
#pragma once

#include "formats/bytes.h"

enum { SEGMENT_LENGTH_BYTES = 2 };

struct jpeg_segment {
    int marker; /* the byte after 0xFF */
    struct bytes data;
};

/* For `rest` that starts just after a segment's marker. Fails if the segment is cut short. */
bool take_segment_data(struct bytes *rest, struct bytes *data);

/* Passes over coded data and restart markers. Fails at the end of the image, or of the bytes. */
bool take_next_segment(struct bytes *rest, struct jpeg_segment *segment);
