#include "formats/metadata/tiff_tags.h"

#include <math.h>
#include <tiff.h>

#include "formats/bytes.h"

#define TIFFFILE_PREFIX "{\"shape\": "

enum {
    PIXEL_SCALE = 33550,
    TIE_POINTS = 33922,
    MODEL_TRANSFORMATION = 34264,
    GEO_KEYS = 34735,
    GEO_DOUBLES = 34736,
    GEO_TEXTS = 34737,
    GDAL_METADATA = 42112,
    RPC_COEFFICIENTS = 50844,
};

const struct tiff_tag_type GEOTIFF_TAGS[] = {
    {PIXEL_SCALE, TIFF_DOUBLE},          {TIE_POINTS, TIFF_DOUBLE},
    {MODEL_TRANSFORMATION, TIFF_DOUBLE}, {GEO_KEYS, TIFF_SHORT},
    {GEO_DOUBLES, TIFF_DOUBLE},          {GEO_TEXTS, TIFF_ASCII},
    {GDAL_METADATA, TIFF_ASCII},         {GDAL_NO_DATA, TIFF_ASCII},
    {RPC_COEFFICIENTS, TIFF_DOUBLE},     {0, 0},
};

struct head {
    size_t tag, size;
};

/* A place in the raster, and the same in the model. */
struct tie_point {
    double raster[3], model[3];
};

bool describes_stack(struct bytes description) {
    return starts_with(description, LITERAL_BYTES("ImageJ=")) ||
           starts_with(description, LITERAL_BYTES(TIFFFILE_PREFIX)) ||
           contains(description, LITERAL_BYTES("<OME "));
}

/* tifffile writes the array's shape into every file. With at most one axis of pages, it says no
 * more than the pages do. */
static bool repeats_pages(struct bytes description, int channels) {
    if (!take_prefix(&description, LITERAL_BYTES(TIFFFILE_PREFIX)) ||
        contains(description, LITERAL_BYTES("\"")))
        return false;
    size_t axes = 1;
    for (size_t i = 0; i < description.size; i++)
        axes += description.data[i] == ',';
    return axes <= (channels > 1 ? 4 : 3);
}

bool tiff_tag_add(struct tiff_tags *tags, int tag, struct bytes value, cuimg_error *error) {
    const struct head head = {(size_t)tag, value.size};
    return value.size == 0 || (buffer_append(&tags->values, &head, sizeof head, error) &&
                               append_bytes(&tags->values, value, error));
}

struct bytes tiff_tag_value(const struct tiff_tags *tags, int tag) {
    struct head head;
    for (struct bytes rest = buffer_bytes(&tags->values); rest.size > 0;
         rest = bytes_after(rest, sizeof head + head.size)) {
        memcpy(&head, rest.data, sizeof head);
        if (head.tag == (size_t)tag)
            return (struct bytes){rest.data + sizeof head, head.size};
    }
    return (struct bytes){0};
}

bool has_geotiff(const struct tiff_tags *tags) {
    for (const struct tiff_tag_type *known = GEOTIFF_TAGS; known->tag; known++)
        if (tiff_tag_value(tags, known->tag).size > 0)
            return true;
    return false;
}

bool tiff_tags_matter(const struct tiff_tags *tags) {
    const struct bytes description = tiff_tag_value(tags, TIFFTAG_IMAGEDESCRIPTION);
    return has_geotiff(tags) ||
           (description.size > 0 && !repeats_pages(description, tags->layout.channels));
}

/* GDAL copies a photograph's EXIF into its own metadata. */
bool tiff_tags_have_position(const struct tiff_tags *tags) {
    return contains(tiff_tag_value(tags, GDAL_METADATA), LITERAL_BYTES("\"EXIF_GPSL"));
}

static bool keep(struct tiff_tags *fresh, const struct tiff_tags *old, int tag,
                 cuimg_error *error) {
    return tiff_tag_add(fresh, tag, tiff_tag_value(old, tag), error);
}

static bool add_doubles(struct tiff_tags *tags, int tag, const void *numbers, size_t size,
                        cuimg_error *error) {
    return tiff_tag_add(tags, tag, (struct bytes){numbers, size}, error);
}

/* The edit in GeoTIFF's raster coordinates, whose origin may be the first pixel's centre. */
static struct transform raster_edit(const struct tiff_tags *tags, struct transform edit) {
    enum { KEY_BYTES = 8, RASTER_TYPE = 1025, PIXEL_IS_POINT = 2 };
    const struct bytes keys = tiff_tag_value(tags, GEO_KEYS);
    for (size_t at = KEY_BYTES; at + KEY_BYTES <= keys.size; at += KEY_BYTES) {
        uint16_t key[KEY_BYTES / 2];
        memcpy(key, keys.data + at, sizeof key);
        if (key[0] == RASTER_TYPE && key[3] == PIXEL_IS_POINT)
            return transform_then(
                transform_then((struct transform){{{1, 0, 0.5}, {0, 1, 0.5}}, true}, edit),
                (struct transform){{{1, 0, -0.5}, {0, 1, -0.5}}, true});
    }
    return edit;
}

static struct transform inverse_of(struct transform transform) {
    double(*m)[3] = transform.m;
    const double determinant = m[0][0] * m[1][1] - m[0][1] * m[1][0];
    const struct transform back = {{{1, 0, -m[0][2]}, {0, 1, -m[1][2]}}, true};
    return transform_then(back,
                          (struct transform){{{m[1][1] / determinant, -m[0][1] / determinant, 0},
                                              {-m[1][0] / determinant, m[0][0] / determinant, 0}},
                                             true});
}

/* From the raster to the model, as a 4x4 matrix. False if tie points alone give that. */
static bool find_matrix(const struct tiff_tags *tags, double matrix[4][4]) {
    const struct bytes whole = tiff_tag_value(tags, MODEL_TRANSFORMATION);
    const struct bytes scales = tiff_tag_value(tags, PIXEL_SCALE);
    const struct bytes points = tiff_tag_value(tags, TIE_POINTS);
    double scale[3] = {0};
    struct tie_point point;
    if (scales.size < 2 * sizeof *scale || points.size < sizeof point) {
        if (whole.size == sizeof(double[4][4]))
            memcpy(matrix, whole.data, whole.size);
        return whole.size == sizeof(double[4][4]);
    }
    memcpy(scale, scales.data, scales.size < sizeof scale ? scales.size : sizeof scale);
    memcpy(&point, points.data, sizeof point);
    scale[1] = -scale[1];
    memset(matrix, 0, sizeof(double[4][4]));
    for (int axis = 0; axis < 3; axis++) {
        matrix[axis][axis] = scale[axis];
        matrix[axis][3] = point.model[axis] - point.raster[axis] * scale[axis];
    }
    matrix[3][3] = 1;
    return true;
}

/* A picture with north up gets a scale and a tie point, which more programs read. */
static bool add_matrix(struct tiff_tags *fresh, double m[4][4], struct transform edit,
                       cuimg_error *error) {
    const struct transform back = inverse_of(edit);
    for (int row = 0; row < 4; row++) {
        const double x = m[row][0], y = m[row][1];
        m[row][0] = x * back.m[0][0] + y * back.m[1][0];
        m[row][1] = x * back.m[0][1] + y * back.m[1][1];
        m[row][3] += x * back.m[0][2] + y * back.m[1][2];
    }
    if (m[0][1] != 0 || m[1][0] != 0 || m[0][0] <= 0 || m[1][1] >= 0)
        return add_doubles(fresh, MODEL_TRANSFORMATION, m, sizeof(double[4][4]), error);
    const double scale[] = {m[0][0], -m[1][1], m[2][2]};
    const struct tie_point point = {{0}, {m[0][3], m[1][3], m[2][3]}};
    return add_doubles(fresh, PIXEL_SCALE, scale, sizeof scale, error) &&
           add_doubles(fresh, TIE_POINTS, &point, sizeof point, error);
}

static bool add_tie_points(struct tiff_tags *fresh, struct bytes points, struct transform edit,
                           cuimg_error *error) {
    struct tie_point point;
    if (!tiff_tag_add(fresh, TIE_POINTS, points, error))
        return false;
    for (size_t left = points.size; left >= sizeof point; left -= sizeof point) {
        uint8_t *place = fresh->values.data + fresh->values.size - left;
        memcpy(&point, place, sizeof point);
        const double x = point.raster[0], y = point.raster[1];
        for (int axis = 0; axis < 2; axis++)
            point.raster[axis] = edit.m[axis][0] * x + edit.m[axis][1] * y + edit.m[axis][2];
        memcpy(place, &point, sizeof point);
    }
    return true;
}

static bool follow_place(struct tiff_tags *fresh, const struct tiff_tags *old,
                         const struct revision *revision, cuimg_error *error) {
    const struct transform edit = raster_edit(old, revision->edit->transform);
    if (!revision->same_grid &&
        tiff_tag_value(old, edit.is_affine ? RPC_COEFFICIENTS : GEO_KEYS).size > 0)
        warning_add(revision->warnings, "georeferencing left out",
                    "GeoTIFF's %s cannot follow the steps, and are left out",
                    edit.is_affine ? "rational polynomials" : "coordinates");
    if (!edit.is_affine)
        return true;
    if (!keep(fresh, old, GEO_KEYS, error) || !keep(fresh, old, GEO_DOUBLES, error) ||
        !keep(fresh, old, GEO_TEXTS, error))
        return false;
    if (revision->same_grid)
        return keep(fresh, old, PIXEL_SCALE, error) && keep(fresh, old, TIE_POINTS, error) &&
               keep(fresh, old, MODEL_TRANSFORMATION, error) &&
               keep(fresh, old, RPC_COEFFICIENTS, error);
    double matrix[4][4];
    return find_matrix(old, matrix)
               ? add_matrix(fresh, matrix, edit, error)
               : add_tie_points(fresh, tiff_tag_value(old, TIE_POINTS), edit, error);
}

/* GDAL's tags give the samples' unit, and the value that stands for none. */
static bool follow_samples(struct tiff_tags *fresh, const struct tiff_tags *old,
                           const struct revision *revision, cuimg_error *error) {
    const bool stripped = revision->strip_gps && tiff_tags_have_position(old);
    if (stripped)
        warning_add(revision->warnings, "GDAL's metadata left out",
                    "GDAL's metadata holds the position, and is left out");
    if (same_layout(old->layout, revision->edit->layout) && !revision->edit->new_values)
        return (stripped || keep(fresh, old, GDAL_METADATA, error)) &&
               keep(fresh, old, GDAL_NO_DATA, error);
    if (tiff_tag_value(old, GDAL_METADATA).size + tiff_tag_value(old, GDAL_NO_DATA).size > 0)
        warning_add(revision->warnings, "GDAL's tags left out",
                    "GDAL's metadata and value for no data no longer fit, and are left out");
    return true;
}

/* ImageJ's gives no size, but may make the resolution count pixels in a unit of its own. */
static bool follow_stack(struct tiff_tags *fresh, const struct tiff_tags *old,
                         const struct revision *revision, bool more_pages, cuimg_error *error) {
    const struct edit *edit = revision->edit;
    const struct bytes description = tiff_tag_value(old, TIFFTAG_IMAGEDESCRIPTION);
    if (description.size == 0 || repeats_pages(description, old->layout.channels))
        return true;
    const bool same_pixels = starts_with(description, LITERAL_BYTES("ImageJ="))
                                 ? (edit->scale_x == 1 && edit->scale_y == 1) ||
                                       !contains(description, LITERAL_BYTES("\nunit="))
                                 : revision->same_grid && same_layout(old->layout, edit->layout);
    /* The channels of a pixel are written together, which moves their axis in tifffile's shape. */
    const bool same_axes =
        !old->planar || !starts_with(description, LITERAL_BYTES(TIFFFILE_PREFIX));
    const bool holds = same_pixels && same_axes && more_pages == old->more_pages;
    if (!holds)
        warning_add(revision->warnings, "description left out",
                    "the description of the stack no longer fits, and is left out");
    return !holds || tiff_tag_add(fresh, TIFFTAG_IMAGEDESCRIPTION, description, error);
}

bool tiff_tags_follow(struct tiff_tags *tags, const struct revision *revision, bool more_pages,
                      cuimg_error *error) {
    struct tiff_tags fresh = {0};
    return replace_buffer(&tags->values, &fresh.values,
                          follow_place(&fresh, tags, revision, error) &&
                              follow_samples(&fresh, tags, revision, error) &&
                              follow_stack(&fresh, tags, revision, more_pages, error));
}
