#include "formats/metadata/colour_space.h"

#include <math.h>

#include "formats/bytes.h"

/* clang-format off */
#define D65 {0.3127, 0.3290}
#define SRGB_PRIMARIES {"BT.709", {D65, {0.640, 0.330}, {0.300, 0.600}, {0.150, 0.060}}}
#define NTSC_PRIMARIES {"BT.601 525", {D65, {0.630, 0.340}, {0.310, 0.595}, {0.155, 0.070}}}
#define SRGB_CURVE {2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045}
#define VIDEO_CURVE {1 / 0.45, 1 / 1.099, 0.099 / 1.099, 1 / 4.5, 0.081}
#define POWER_CURVE(gamma) {gamma, 1, 0, 0, 0}
/* clang-format on */

const struct colour_space SRGB_SPACE = {SRGB_PRIMARIES, SRGB_CURVE};
const struct colour_space ADOBE_RGB_SPACE = {
    {"Compatible with Adobe RGB (1998)", {D65, {0.640, 0.330}, {0.210, 0.710}, {0.150, 0.060}}},
    POWER_CURVE(563.0 / 256)};

/* By their code points in ITU-T H.273. */
static const struct primaries PRIMARIES[] = {
    [1] = SRGB_PRIMARIES,
    [4] = {"BT.470 M", {{0.310, 0.316}, {0.670, 0.330}, {0.210, 0.710}, {0.140, 0.080}}},
    [5] = {"BT.601 625", {D65, {0.640, 0.330}, {0.290, 0.600}, {0.150, 0.060}}},
    [6] = NTSC_PRIMARIES,
    [7] = NTSC_PRIMARIES,
    [9] = {"BT.2020", {D65, {0.708, 0.292}, {0.170, 0.797}, {0.131, 0.046}}},
    [11] = {"DCI P3", {{0.314, 0.351}, {0.680, 0.320}, {0.265, 0.690}, {0.150, 0.060}}},
    [12] = {"Display P3", {D65, {0.680, 0.320}, {0.265, 0.690}, {0.150, 0.060}}},
};

static const struct curve CURVES[] = {
    [1] = VIDEO_CURVE,    [4] = POWER_CURVE(2.2), [5] = POWER_CURVE(2.8), [6] = VIDEO_CURVE,
    [8] = POWER_CURVE(1), [13] = SRGB_CURVE,      [14] = VIDEO_CURVE,     [15] = VIDEO_CURVE,
};

/* Writers round sRGB's numbers in several ways. */
static const double SRGB_GAMMA = 2.2, GAMMA_TOLERANCE = 0.025, XY_TOLERANCE = 0.001;

bool space_of_code_points(const uint8_t *code_points, struct colour_space *space) {
    const uint8_t primaries = code_points[0], curve = code_points[1], full_range = code_points[3];
    if (primaries >= COUNT_OF(PRIMARIES) || curve >= COUNT_OF(CURVES) || !full_range)
        return false;
    *space = (struct colour_space){PRIMARIES[primaries], CURVES[curve]};
    return space->primaries.name && space->curve.gamma > 0;
}

static double load_fixed_point(const uint8_t *value, int index) {
    return load_big_endian(value + 4 * (ptrdiff_t)index, 4) / 100000.0;
}

static bool has_srgb_primaries(const struct primaries *primaries) {
    for (int i = 0; i < 8; i++)
        if (fabs(primaries->xy[i / 2][i % 2] - SRGB_SPACE.primaries.xy[i / 2][i % 2]) >
            XY_TOLERANCE)
            return false;
    return true;
}

struct colour_space space_of_gamma(const uint8_t *gamma, const uint8_t *chromaticities) {
    struct colour_space space = SRGB_SPACE;
    for (int i = 0; chromaticities && i < 8; i++)
        space.primaries.xy[i / 2][i % 2] = load_fixed_point(chromaticities, i);
    space.primaries.name = "Gamma and chromaticities";
    const double exponent = gamma ? 1 / load_fixed_point(gamma, 0) : SRGB_GAMMA;
    /* With other primaries, 2.2 is no stand-in for sRGB's curve. */
    if (gamma &&
        (fabs(exponent - SRGB_GAMMA) > GAMMA_TOLERANCE || !has_srgb_primaries(&space.primaries)))
        space.curve = (struct curve)POWER_CURVE(exponent);
    return space;
}

bool is_srgb_space(const struct colour_space *space, bool gray) {
    return space->curve.d == SRGB_SPACE.curve.d && (gray || has_srgb_primaries(&space->primaries));
}
