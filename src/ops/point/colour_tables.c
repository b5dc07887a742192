#include "ops/point/colour_tables.h"

#include "formats/lcms_arena.h"
#include "formats/metadata/icc.h"

enum { GREEN = 1, ALL_CHANNELS = -1 };

/* From a profile's samples, 0 to 1, to the unclipped light of sRGB's primaries. */
struct probe {
    cmsHTRANSFORM transform;
    bool gray;      /* the profile is */
    bool separable; /* each channel adds its own light, through a curve and a matrix */
};

struct rgb {
    float of[PRIMARY_COUNT];
};

static struct rgb light_at(const struct probe *probe, struct rgb samples) {
    struct rgb light;
    cmsDoTransform(probe->transform, samples.of, light.of, 1);
    return light;
}

/* With the others at 0. */
static struct rgb light_of_channel(const struct probe *probe, int channel, float x) {
    struct rgb samples;
    for (int c = 0; c < PRIMARY_COUNT; c++)
        samples.of[c] = channel == ALL_CHANNELS || channel == c ? x : 0;
    return light_at(probe, samples);
}

static cmsHPROFILE create_linear_srgb(cmsContext context) {
    static const cmsTagSignature curves[] = {cmsSigRedTRCTag, cmsSigGreenTRCTag, cmsSigBlueTRCTag};
    cmsHPROFILE profile = cmsCreate_sRGBProfileTHR(context);
    const cmsToneCurve *straight = cmsBuildGamma(context, 1);
    for (size_t i = 0; i < COUNT_OF(curves); i++)
        if (!profile || !straight || !cmsWriteTag(profile, curves[i], straight))
            return NULL;
    return profile;
}

static void create_probe(struct probe *probe, cmsContext context, struct bytes profile) {
    cmsHPROFILE from =
        cmsOpenProfileFromMemTHR(context, profile.data, (cmsUInt32Number)profile.size);
    cmsHPROFILE to = create_linear_srgb(context);
    if (!from || !to)
        return;
    probe->gray = icc_suits(profile, true);
    probe->separable = !cmsIsTag(from, cmsSigAToB0Tag) && !cmsIsTag(from, cmsSigDToB0Tag);
    probe->transform =
        cmsCreateTransformTHR(context, from, probe->gray ? TYPE_GRAY_FLT : TYPE_RGB_FLT, to,
                              TYPE_RGB_FLT, INTENT_PERCEPTUAL, cmsFLAGS_NOOPTIMIZE);
}

/* How much of `primary` the channel gives, less `black`. */
static void tabulate_curve(float *curve, const struct probe *probe, int channel, int primary,
                           float black, struct layout layout, int32_t points) {
    const float full = light_of_channel(probe, channel, 1).of[primary] - black;
    const float exponent =
        log2f(full / (light_of_channel(probe, channel, 0.5F).of[primary] - black));
    for (int32_t i = 0; i < points; i++) {
        const float x =
            layout.type == SAMPLE_F32 ? float_curve_point(i) : (float)i / (float)layout.white;
        curve[i] = light_of_channel(probe, channel, x).of[primary] - black;
        /* A profile that lists its curve ends at white, and floats do not. */
        if (x > 1 && curve[i] <= full)
            curve[i] = full * powf(x, exponent);
    }
}

/* A channel's curve is in units of the primary that it has most of. */
static void tabulate_primaries(struct colour_tables *tables, const struct probe *probe,
                               struct layout layout) {
    struct colour_map *map = &tables->map;
    const struct rgb black = light_of_channel(probe, ALL_CHANNELS, 0);
    for (int channel = 0; channel < PRIMARY_COUNT; channel++) {
        struct rgb full = light_of_channel(probe, channel, 1);
        int most = 0;
        for (int c = 0; c < PRIMARY_COUNT; c++) {
            full.of[c] -= black.of[c];
            most = fabsf(full.of[c]) > fabsf(full.of[most]) ? c : most;
        }
        for (int c = 0; c < PRIMARY_COUNT; c++)
            map->matrix[c][channel] = full.of[most] != 0 ? full.of[c] / full.of[most] : 0;
        map->matrix[channel][PRIMARY_COUNT] = black.of[channel];
        tabulate_curve(tables->values + (ptrdiff_t)channel * map->curve_points, probe, channel,
                       most, black.of[most], layout, map->curve_points);
    }
}

static void tabulate_cube(float *cube, const struct probe *probe) {
    const float step = 1.F / (GRID_SIDE - 1);
    for (int red = 0; red < GRID_SIDE; red++)
        for (int green = 0; green < GRID_SIDE; green++)
            for (int blue = 0; blue < GRID_SIDE; blue++) {
                const struct rgb light = light_at(
                    probe,
                    (struct rgb){{(float)red * step, (float)green * step, (float)blue * step}});
                cube = mempcpy(cube, light.of, sizeof light.of);
            }
}

static struct colour_tables *tabulate(const struct probe *probe, struct layout layout,
                                      cuimg_error *error) {
    const int colours = colour_channels(layout.channels);
    const bool neutral = probe->gray || colours == 1, cube = !neutral && !probe->separable;
    const int32_t points =
        layout.type == SAMPLE_F32 ? FLOAT_CURVE_POINTS : (int32_t)layout.white + 1;
    const size_t size = sizeof(float) * (size_t)colours *
                        (cube ? (size_t)GRID_SIDE * GRID_SIDE * GRID_SIDE : (size_t)points);
    struct colour_tables *tables = allocate(1, sizeof *tables + size, error);
    if (!tables)
        return NULL;
    tables->size = size;
    tables->map = (struct colour_map){.curve_points = cube ? 0 : points,
                                      .white = (float)layout.white,
                                      .per_count = (GRID_SIDE - 1) / (float)layout.white,
                                      .matrix = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}};
    if (cube)
        tabulate_cube(tables->values, probe);
    else if (!neutral)
        tabulate_primaries(tables, probe, layout);
    for (ptrdiff_t c = 0; neutral && c < colours; c++)
        tabulate_curve(tables->values + c * points, probe, ALL_CHANNELS, GREEN, 0, layout, points);
    return tables;
}

static bool open_probe(struct probe *probe, struct lcms_arena *arena, struct bytes profile,
                       cuimg_error *error) {
    if (!lcms_arena_open(arena, error))
        return false;
    if (setjmp(arena->out_of_memory))
        return false;
    create_probe(probe, arena->context, profile);
    const float white = probe->transform ? light_of_channel(probe, ALL_CHANNELS, 1).of[GREEN] : 0;
    return (white > 0 && isfinite(white)) ||
           fail(error, CUIMG_ERROR_CORRUPT,
                "the ICC profile is damaged, or is not one for gray or RGB");
}

struct colour_tables *make_colour_tables(struct bytes profile, struct layout layout,
                                         cuimg_error *error) {
    struct lcms_arena arena;
    struct probe probe = {0};
    struct colour_tables *tables =
        open_probe(&probe, &arena, profile, error) ? tabulate(&probe, layout, error) : NULL;
    lcms_arena_close(&arena);
    return tables;
}
