/* RGB spaces that three primaries and one curve describe. */
#pragma once

#include "formats/metadata/colour_tags.h"

struct primaries {
    const char *name;
    double xy[4][2]; /* of white, red, green and blue */
};

/* From a sample x to linear light: (a x + b) ^ gamma from x = d on, and c x below. */
struct curve {
    double gamma, a, b, c, d;
};

struct colour_space {
    struct primaries primaries;
    struct curve curve;
};

extern const struct colour_space SRGB_SPACE, ADOBE_RGB_SPACE;

/* From a cICP's value. False where this struct cannot say it: for HDR, or a narrow range. */
bool space_of_code_points(const uint8_t *code_points, struct colour_space *space);

/* From the values of a gAMA and a cHRM. What is NULL, or is sRGB's as nearly as they can say it,
 * is taken from sRGB. */
struct colour_space space_of_gamma(const uint8_t *gamma, const uint8_t *chromaticities);

/* For gray, only the curve counts. */
bool is_srgb_space(const struct colour_space *space, bool gray);
