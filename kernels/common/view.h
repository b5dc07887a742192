/* How pixels lie in memory, on the host and on the device. */
#pragma once

#include "kernels/common/arithmetic.h"

enum sample_type { SAMPLE_U8, SAMPLE_U16, SAMPLE_F32 };

enum { MAX_CHANNELS = 4 };

/* Interleaved samples in native byte order: gray, gray+alpha, RGB or RGBA. */
struct layout {
    int channels;
    enum sample_type type;
    uint32_t white; /* full_white(type), or the smaller maxval of a PNM file, which has no alpha */
};

struct shape {
    int64_t width, height;
    struct layout layout;
};

/* Rows first to end - 1. */
struct row_range {
    int64_t first, end;
};

/* A band of rows of an image. It knows its place in the whole, so that borders stay right. Rows
 * need only a sample's alignment, and the bytes between them belong to someone else. */
struct view {
    uint8_t *data; /* the start of row rows.first */
    int64_t pitch;
    int64_t width, height; /* of the whole image */
    struct row_range rows;
};

SHARED_FN int sample_bytes(enum sample_type type) {
    return 1 << (int)type;
}

SHARED_FN uint32_t full_white(enum sample_type type) {
    return type == SAMPLE_U8 ? 255 : type == SAMPLE_U16 ? 65535 : 1;
}

SHARED_FN struct layout make_layout(int channels, enum sample_type type) {
    const struct layout layout = {channels, type, full_white(type)};
    return layout;
}

SHARED_FN bool has_alpha(int channels) {
    return channels % 2 == 0;
}

SHARED_FN int colour_channels(int channels) {
    return has_alpha(channels) ? channels - 1 : channels;
}

SHARED_FN int pixel_bytes(struct layout layout) {
    return layout.channels * sample_bytes(layout.type);
}

SHARED_FN int64_t row_bytes(struct shape shape) {
    return shape.width * pixel_bytes(shape.layout);
}

SHARED_FN bool same_layout(struct layout a, struct layout b) {
    return a.channels == b.channels && a.type == b.type && a.white == b.white;
}

SHARED_FN bool same_shape(struct shape a, struct shape b) {
    return a.width == b.width && a.height == b.height && same_layout(a.layout, b.layout);
}

SHARED_FN struct row_range make_rows(int64_t first, int64_t end) {
    const struct row_range rows = {first, end};
    return rows;
}

SHARED_FN int64_t row_count(struct row_range rows) {
    return rows.end - rows.first;
}

/* Row y of the whole image, which must be one of the view's. */
SHARED_FN uint8_t *view_row(const struct view *view, int64_t y) {
    return view->data + (y - view->rows.first) * view->pitch;
}

/* Some of the view's rows. */
SHARED_FN struct view view_band(const struct view *view, struct row_range rows) {
    struct view band = *view;
    band.data = view_row(view, rows.first);
    band.rows = rows;
    return band;
}
