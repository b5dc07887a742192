#include "formats/metadata/icc.h"

#include <errno.h>
#include <lcms2.h>
#include <math.h>

#include "formats/bytes.h"

enum { HEADER_BYTES = 128, COLOUR_SPACE_OFFSET = 16, DATE_OFFSET = 24, SIGNATURE_OFFSET = 36 };
enum { PLATFORM_OFFSET = 40 };
enum { POWER_TYPE = 1, SRGB_TYPE = 4 }; /* of Little CMS's parametric curves */
enum { CURVE_SAMPLES = 16 };

static const double COLORANT_TOLERANCE = 0.002, CURVE_TOLERANCE = 0.005;
/* What a profile's fixed-point numbers can hold, with room to spare. */
static const double MAX_GAMMA = 1000;

bool icc_is_whole(struct bytes profile) {
    return profile.size >= HEADER_BYTES && load_big_endian(profile.data, 4) <= profile.size &&
           starts_with(bytes_after(profile, SIGNATURE_OFFSET), LITERAL_BYTES("acsp"));
}

bool icc_suits(struct bytes profile, bool gray) {
    return starts_with(bytes_after(profile, COLOUR_SPACE_OFFSET),
                       gray ? LITERAL_BYTES("GRAY") : LITERAL_BYTES("RGB "));
}

/* Little CMS answers a want of memory as it answers bad data, so errno has to tell them apart. */
static bool had_memory(cuimg_error *error) {
    return errno != ENOMEM || fail(error, CUIMG_ERROR_MEMORY, "out of memory in Little CMS");
}

static cmsHPROFILE create_profile(const struct colour_space *space, bool gray) {
    const struct curve *curve = &space->curve;
    const double(*xy)[2] = space->primaries.xy;
    const double parameters[] = {curve->gamma, curve->a, curve->b, curve->c, curve->d};
    cmsToneCurve *tone =
        cmsBuildParametricToneCurve(NULL, curve->d > 0 ? SRGB_TYPE : POWER_TYPE, parameters);
    if (!tone)
        return NULL;
    const cmsCIExyY white = {xy[0][0], xy[0][1], 1};
    const cmsCIExyYTRIPLE primaries = {
        {xy[1][0], xy[1][1], 1}, {xy[2][0], xy[2][1], 1}, {xy[3][0], xy[3][1], 1}};
    cmsHPROFILE profile =
        gray ? cmsCreateGrayProfile(cmsD50_xyY(), tone)
             : cmsCreateRGBProfile(&white, &primaries, (cmsToneCurve *[]){tone, tone, tone});
    cmsFreeToneCurve(tone);
    return profile;
}

static bool set_description(cmsHPROFILE profile, const char *text) {
    cmsMLU *texts = cmsMLUalloc(NULL, 1);
    const bool ok = texts && cmsMLUsetASCII(texts, "en", "US", text) &&
                    cmsWriteTag(profile, cmsSigProfileDescriptionTag, texts);
    cmsMLUfree(texts);
    return ok;
}

static bool is_plausible(const struct colour_space *space) {
    for (int i = 0; i < 4; i++) {
        const double *xy = space->primaries.xy[i];
        if (xy[0] > 1 || xy[1] > 1 || (i == 0 && xy[1] == 0))
            return false;
    }
    return space->curve.gamma < MAX_GAMMA && space->curve.gamma > 1 / MAX_GAMMA;
}

static bool save_profile(cmsHPROFILE profile, struct buffer *to, cuimg_error *error) {
    static const uint8_t date[12] = {2000 >> 8, 2000 & 0xff, 0, 1, 0, 1}; /* 1 January 2000 */
    cmsUInt32Number size = 0;
    cmsSetProfileVersion(profile, 4.3); /* the default moves with the library's version */
    if (!cmsSaveProfileToMem(profile, NULL, &size) || !buffer_reserve(to, size, error) ||
        !cmsSaveProfileToMem(profile, to->data, &size))
        return false;
    memcpy(to->data + DATE_OFFSET, date, sizeof date);
    memset(to->data + PLATFORM_OFFSET, 0, 4);
    to->size = size;
    return true;
}

bool icc_make(struct buffer *profile, const struct colour_space *space, bool gray,
              cuimg_error *error) {
    errno = 0;
    cmsHPROFILE made = is_plausible(space) ? create_profile(space, gray) : NULL;
    const bool ok = made && set_description(made, gray ? "Gray" : space->primaries.name) &&
                    save_profile(made, profile, error);
    if (made)
        cmsCloseProfile(made);
    return had_memory(error) &&
           (ok || fail(error, CUIMG_ERROR_UNSUPPORTED, "gAMA and cHRM describe no real colours"));
}

static bool has_curve(cmsHPROFILE profile, cmsTagSignature tag, const struct curve *curve) {
    const cmsToneCurve *tone = cmsReadTag(profile, tag);
    for (int i = 0; tone && i <= CURVE_SAMPLES; i++) {
        const double x = (double)i / CURVE_SAMPLES;
        const double light =
            x >= curve->d ? pow(curve->a * x + curve->b, curve->gamma) : curve->c * x;
        /* Roots make equal steps about equally visible. */
        if (!(fabs(sqrt(cmsEvalToneCurveFloat(tone, (float)x)) - sqrt(light)) < CURVE_TOLERANCE))
            return false;
    }
    return tone;
}

static bool same_colorant(const cmsCIEXYZ *a, const cmsCIEXYZ *b) {
    return a && b &&
           fmax(fabs(a->X - b->X), fmax(fabs(a->Y - b->Y), fabs(a->Z - b->Z))) < COLORANT_TOLERANCE;
}

static bool has_space(cmsHPROFILE profile, const struct colour_space *space) {
    static const cmsTagSignature colorants[] = {cmsSigRedColorantTag, cmsSigGreenColorantTag,
                                                cmsSigBlueColorantTag};
    static const cmsTagSignature curves[] = {cmsSigRedTRCTag, cmsSigGreenTRCTag, cmsSigBlueTRCTag};
    /* A table overrules the curves and colorants. */
    if (cmsIsTag(profile, cmsSigAToB0Tag))
        return false;
    if (cmsGetColorSpace(profile) == cmsSigGrayData)
        return has_curve(profile, cmsSigGrayTRCTag, &space->curve);
    cmsHPROFILE model = create_profile(space, false);
    if (!model)
        return false;
    bool same = true;
    for (int c = 0; same && c < 3; c++)
        same = same_colorant(cmsReadTag(profile, colorants[c]), cmsReadTag(model, colorants[c])) &&
               has_curve(profile, curves[c], &space->curve);
    cmsCloseProfile(model);
    return same;
}

bool icc_describes(struct bytes profile, const struct colour_space *space, bool *same,
                   cuimg_error *error) {
    errno = 0;
    cmsHPROFILE opened = cmsOpenProfileFromMem(profile.data, (cmsUInt32Number)profile.size);
    *same = opened && has_space(opened, space);
    if (opened)
        cmsCloseProfile(opened);
    return had_memory(error);
}
