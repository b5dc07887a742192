/* The kinds of value that several steps take. */
#pragma once

#include "ops/geometry/geometry.h"

/* Takes a count of pixels, from `least` to MAX_SIDE, from the start of *text. */
bool take_pixels(const char **text, int64_t least, int64_t *pixels);

/* WxH or WxH+X+Y. `placed` tells which. */
bool parse_area(const char *text, struct rectangle *area, bool *placed);

/* WxH alone. */
bool parse_size(const char *text, struct rectangle *size);

/* WxH, or N for a square. */
bool parse_sides(const char *text, struct rectangle *size);

struct bounds {
    double low, high;
};

/* LOW..HIGH, in either order. */
bool parse_range(const char *text, struct bounds *range);

/* RRGGBB, with or without a # before it. */
bool parse_colour(const char *text, uint8_t rgb[3], cuimg_error *error);

static inline bool is_gray(const uint8_t rgb[3]) {
    return rgb[0] == rgb[1] && rgb[1] == rgb[2];
}
