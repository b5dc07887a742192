#include "formats/metadata/icc.h"

#include <lcms2_plugin.h>
#include <math.h>

#include "formats/bytes.h"

/* Within the header. */
enum {
    VERSION_OFFSET = 8,
    COLOUR_SPACE_OFFSET = 16,
    SIGNATURE_OFFSET = 36,
    ILLUMINANT_OFFSET = 68,
    HEADER_BYTES = 128
};

/* The number of tags follows it, and then each one's name, offset and size. A tag's data starts
 * with the name of its type and a spare word. */
enum {
    WORD = 4,
    TABLE_OFFSET = HEADER_BYTES + WORD,
    ENTRY_BYTES = 3 * WORD,
    TYPE_BYTES = 2 * WORD
};

enum { FIXED_ONE = 1 << 16, CURVE_SAMPLES = 16 };
enum { GRAY_TAGS = 4, RGB_TAGS = 10, MAX_MADE_BYTES = 1024 };

/* Of parametric curves. Each has more of the numbers gamma, a, b, c, d, e and f. */
enum { POWER, OFFSET_POWER, LIFTED_POWER, TWO_PIECES, LIFTED_PIECES, MAX_PARAMETERS = 7 };
static const int PARAMETER_COUNTS[] = {1, 3, 4, 5, MAX_PARAMETERS};

static const char *const COLORANT_TAGS[] = {"rXYZ", "gXYZ", "bXYZ"};
static const char *const CURVE_TAGS[] = {"rTRC", "gTRC", "bTRC"};

static const double COLORANT_TOLERANCE = 0.002, CURVE_TOLERANCE = 0.005;
/* What fixed-point numbers can hold, with room to spare. */
static const double MAX_NUMBER = 1000;

bool icc_is_whole(struct bytes profile) {
    return profile.size >= TABLE_OFFSET && load_big_endian(profile.data, WORD) <= profile.size &&
           starts_with(bytes_after(profile, SIGNATURE_OFFSET), LITERAL_BYTES("acsp"));
}

bool icc_suits(struct bytes profile, bool gray) {
    return starts_with(bytes_after(profile, COLOUR_SPACE_OFFSET),
                       gray ? LITERAL_BYTES("GRAY") : LITERAL_BYTES("RGB "));
}

/* A space as a profile has it: as it looks in the light of D50. */
struct matrices {
    double colorants[3][3];  /* XYZ of red, green and blue */
    double adaptation[3][3]; /* from XYZ in the space's own light */
};

static bool adapt(double to[3], const cmsCIEXYZ *white, cmsCIEXYZ colour) {
    cmsCIEXYZ result;
    if (!cmsAdaptToIlluminant(&result, white, cmsD50_XYZ(), &colour))
        return false;
    memcpy(to, (double[]){result.X, result.Y, result.Z}, 3 * sizeof *to);
    return fabs(result.X) + fabs(result.Y) + fabs(result.Z) < MAX_NUMBER;
}

static bool find_matrices(struct matrices *matrices, const struct primaries *primaries) {
    const double(*xy)[2] = primaries->xy;
    if (xy[0][1] == 0)
        return false;
    const cmsCIEXYZ white = {xy[0][0] / xy[0][1], 1, (1 - xy[0][0] - xy[0][1]) / xy[0][1]};
    cmsMAT3 points;
    for (int c = 0; c < 3; c++) {
        points.v[0].n[c] = xy[c + 1][0];
        points.v[1].n[c] = xy[c + 1][1];
        points.v[2].n[c] = 1 - xy[c + 1][0] - xy[c + 1][1];
    }
    cmsVEC3 shares; /* of the primaries in white */
    if (!_cmsMAT3solve(&shares, &points, &(cmsVEC3){{white.X, white.Y, white.Z}}))
        return false;
    for (int c = 0; c < 3; c++) {
        const double share = shares.n[c];
        double column[3];
        if (!adapt(matrices->colorants[c], &white,
                   (cmsCIEXYZ){share * points.v[0].n[c], share * points.v[1].n[c],
                               share * points.v[2].n[c]}) ||
            !adapt(column, &white, (cmsCIEXYZ){c == 0, c == 1, c == 2}))
            return false;
        for (int row = 0; row < 3; row++)
            matrices->adaptation[row][c] = column[row];
    }
    return true;
}

/* Its data, which is empty if there is no such tag. */
static struct bytes find_tag(struct bytes profile, const char *name) {
    struct bytes table = bytes_after(profile, TABLE_OFFSET);
    for (size_t left = load_big_endian(profile.data + HEADER_BYTES, WORD);
         left > 0 && table.size >= ENTRY_BYTES; left--, table = bytes_after(table, ENTRY_BYTES))
        if (starts_with(table, text_bytes(name))) {
            const struct bytes rest =
                bytes_after(profile, load_big_endian(table.data + WORD, WORD));
            const size_t size = load_big_endian(table.data + ENTRY_BYTES - WORD, WORD);
            return (struct bytes){rest.data, size <= rest.size ? size : 0};
        }
    return (struct bytes){0};
}

static bool load_numbers(double *numbers, struct bytes data, int count) {
    if (data.size < (size_t)count * WORD)
        return false;
    for (ptrdiff_t i = 0; i < count; i++)
        numbers[i] = (double)(int32_t)load_big_endian(data.data + i * WORD, WORD) / FIXED_ONE;
    return true;
}

static double light_of(const struct curve *curve, double x) {
    return x >= curve->d ? pow(fmax(0, curve->a * x + curve->b), curve->gamma) : curve->c * x;
}

static double evaluate_table(struct bytes table, size_t count, double x) {
    if (count > table.size / 2)
        return NAN;
    if (count < 2) /* then it is a gamma, in 256ths */
        return count ? pow(x, load_big_endian(table.data, 2) / 256.0) : x;
    const double place = x * (double)(count - 1), below = fmin(floor(place), (double)(count - 2));
    const uint8_t *pair = table.data + 2 * (size_t)below;
    return ((below + 1 - place) * load_big_endian(pair, 2) +
            (place - below) * load_big_endian(pair + 2, 2)) /
           UINT16_MAX;
}

/* NaN where the tag is no curve. */
static double evaluate(struct bytes tag, double x) {
    if (tag.size < TYPE_BYTES + WORD)
        return NAN;
    const struct bytes body = bytes_after(tag, TYPE_BYTES + WORD);
    if (starts_with(tag, LITERAL_BYTES("curv")))
        return evaluate_table(body, load_big_endian(tag.data + TYPE_BYTES, WORD), x);
    const uint32_t kind = load_big_endian(tag.data + TYPE_BYTES, 2);
    double n[MAX_PARAMETERS] = {0, 1};
    if (!starts_with(tag, LITERAL_BYTES("para")) || kind > LIFTED_PIECES ||
        !load_numbers(n, body, PARAMETER_COUNTS[kind]))
        return NAN;
    const double lift = kind == LIFTED_POWER ? n[3] : x >= n[4] ? n[5] : n[6];
    return light_of(&(struct curve){n[0], n[1], n[2], n[3], n[4]}, x) + lift;
}

static bool has_curve(struct bytes tag, const struct curve *curve) {
    for (int i = 0; i <= CURVE_SAMPLES; i++) {
        const double x = (double)i / CURVE_SAMPLES;
        /* Roots make equal steps about equally visible. */
        if (!(fabs(sqrt(evaluate(tag, x)) - sqrt(light_of(curve, x))) < CURVE_TOLERANCE))
            return false;
    }
    return true;
}

static bool has_colorant(struct bytes tag, const double colorant[3]) {
    double found[3];
    if (!load_numbers(found, bytes_after(tag, TYPE_BYTES), 3))
        return false;
    for (int i = 0; i < 3; i++)
        if (fabs(found[i] - colorant[i]) > COLORANT_TOLERANCE)
            return false;
    return true;
}

bool icc_describes(struct bytes profile, const struct colour_space *space) {
    /* A table overrules the curves and colorants. */
    if (!icc_is_whole(profile) || find_tag(profile, "A2B0").size > 0)
        return false;
    if (icc_suits(profile, true))
        return has_curve(find_tag(profile, "kTRC"), &space->curve);
    struct matrices matrices;
    bool same = find_matrices(&matrices, &space->primaries);
    for (int c = 0; same && c < 3; c++)
        same = has_colorant(find_tag(profile, COLORANT_TAGS[c]), matrices.colorants[c]) &&
               has_curve(find_tag(profile, CURVE_TAGS[c]), &space->curve);
    return same;
}

struct icc_writer {
    uint8_t bytes[MAX_MADE_BYTES];
    size_t size, tags;
    size_t tag_start; /* of the one being written */
};

static void put(struct icc_writer *writer, uint32_t value, int size) {
    store_big_endian(writer->bytes + writer->size, value, size);
    writer->size += (size_t)size;
}

static void put_numbers(struct icc_writer *writer, const double *numbers, int count) {
    for (int i = 0; i < count; i++)
        put(writer, (uint32_t)(int32_t)lround(numbers[i] * FIXED_ONE), WORD);
}

static void begin_tag(struct icc_writer *writer, const char type[WORD]) {
    writer->tag_start = writer->size;
    memcpy(writer->bytes + writer->size, type, WORD);
    writer->size += TYPE_BYTES;
}

/* Several tags may name the same data. */
static void name_tag(struct icc_writer *writer, const char name[WORD]) {
    uint8_t *entry = writer->bytes + TABLE_OFFSET + ENTRY_BYTES * writer->tags++;
    memcpy(entry, name, WORD);
    store_big_endian(entry + WORD, (uint32_t)writer->tag_start, WORD);
    store_big_endian(entry + ENTRY_BYTES - WORD, (uint32_t)(writer->size - writer->tag_start),
                     WORD);
}

static void add_numbers(struct icc_writer *writer, const char *name, const char *type,
                        const double *numbers, int count) {
    begin_tag(writer, type);
    put_numbers(writer, numbers, count);
    name_tag(writer, name);
}

/* One record, in American English and UTF-16. */
static void add_text(struct icc_writer *writer, const char *name, const char *text) {
    enum { RECORD_BYTES = 12, TEXT_OFFSET = 28 };
    const uint32_t fields[] = {1, RECORD_BYTES, load_big_endian((const uint8_t *)"enUS", WORD),
                               2 * (uint32_t)strlen(text), TEXT_OFFSET};
    begin_tag(writer, "mluc");
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        put(writer, fields[i], WORD);
    for (; *text; text++)
        put(writer, (uint8_t)*text, 2);
    name_tag(writer, name);
    writer->size += writer->size % WORD;
}

static void add_curves(struct icc_writer *writer, const struct curve *curve, bool gray) {
    const uint32_t kind = curve->d > 0 ? TWO_PIECES : POWER;
    begin_tag(writer, "para");
    put(writer, kind << 16, WORD);
    put_numbers(writer, (double[]){curve->gamma, curve->a, curve->b, curve->c, curve->d},
                curve->d > 0 ? PARAMETER_COUNTS[TWO_PIECES] : 1);
    for (int c = 0; c < (gray ? 1 : 3); c++)
        name_tag(writer, gray ? "kTRC" : CURVE_TAGS[c]);
}

bool icc_make(struct buffer *profile, const struct colour_space *space, bool gray,
              cuimg_error *error) {
    /* Version 4.3, for a display, to XYZ, dated 1 January 2000. */
    static const char header[] = "\4\x30\0\0mntrRGB XYZ \x07\xd0\0\1\0\1\0\0\0\0\0\0acsp";
    static const double d50[] = {cmsD50X, cmsD50Y, cmsD50Z};
    struct matrices matrices;
    if (space->curve.gamma > MAX_NUMBER || space->curve.gamma < 1 / MAX_NUMBER ||
        (!gray && !find_matrices(&matrices, &space->primaries)))
        return fail(error, CUIMG_ERROR_UNSUPPORTED, "gAMA and cHRM describe no real colours");
    struct icc_writer writer = {.size = ILLUMINANT_OFFSET};
    memcpy(writer.bytes + VERSION_OFFSET, header, sizeof header - 1);
    if (gray)
        memcpy(writer.bytes + COLOUR_SPACE_OFFSET, "GRAY", WORD);
    put_numbers(&writer, d50, 3);
    writer.size = TABLE_OFFSET + ENTRY_BYTES * (size_t)(gray ? GRAY_TAGS : RGB_TAGS);
    add_text(&writer, "desc", gray ? "Gray" : space->primaries.name);
    add_text(&writer, "cprt", "No copyright");
    add_numbers(&writer, "wtpt", "XYZ ", d50, 3);
    add_curves(&writer, &space->curve, gray);
    if (!gray) {
        add_numbers(&writer, "chad", "sf32", (const double *)matrices.adaptation, 9);
        for (int c = 0; c < 3; c++)
            add_numbers(&writer, COLORANT_TAGS[c], "XYZ ", matrices.colorants[c], 3);
    }
    store_big_endian(writer.bytes, (uint32_t)writer.size, WORD);
    store_big_endian(writer.bytes + HEADER_BYTES, (uint32_t)writer.tags, WORD);
    return buffer_append(profile, writer.bytes, writer.size, error);
}
