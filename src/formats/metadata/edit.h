/* How the steps changed a picture, and what follows for the tags that describe its pixel grid. */
#pragma once

#include "core/memory.h"
#include "core/transform.h"
#include "kernels/common/view.h"

struct edit {
    bool oriented;              /* the orientation was applied */
    bool transposed;            /* what was horizontal is now vertical */
    bool new_values;            /* samples were computed, and not just moved */
    double scale_x, scale_y;    /* along the result's axes */
    struct transform transform; /* from the pixels as they were stored */
    struct layout layout;       /* of the result */
    int64_t width, height;      /* likewise */
};

/* clang-format off */
#define NO_EDIT {.scale_x = 1, .scale_y = 1, .transform = {{{1, 0, 0}, {0, 1, 0}}, true}}
/* clang-format on */

/* An edit, with all else that decides what becomes of a tag. */
struct revision {
    const struct edit *edit;
    bool same_frame; /* at most scaled: a fraction of the width or height is where it was */
    bool same_grid;  /* and not even that */
    bool strip_gps, had_position, made_srgb;
    cuimg_warnings *warnings;
};

/* For an edit of `width` by `height` stored pixels. */
struct revision revision_of(const struct edit *edit, int64_t width, int64_t height);

enum { UPRIGHT = 1, LAST_ORIENTATION = 8 };

/* The numbers that EXIF and XMP both have. */
enum grid_number {
    GRID_ORIENTATION,
    GRID_WIDTH,
    GRID_HEIGHT,
    GRID_X_RESOLUTION,
    GRID_Y_RESOLUTION,
    GRID_X_FOCAL_PLANE, /* pixels in a unit of the sensor's width */
    GRID_Y_FOCAL_PLANE,
    GRID_NUMBERS
};

struct grid {
    double numbers[GRID_NUMBERS]; /* 0 for one that is not given, or that has to go */
};

struct grid grid_follow(struct grid old, const struct edit *edit);

/* Whether a tag can stay as it is. `old` is 0 for a value that cannot be read. */
bool grid_tag_stands(double old, double fresh, const struct revision *revision);

/* The denominator with which to write one of those numbers as a fraction. */
uint32_t grid_denominator(double number);

/* Moves EXIF's x and y of a point, which a diameter or a width and a height may follow. False if
 * the result does not hold it whole. */
bool area_follow(double *numbers, int count, const struct edit *edit);

/* For what marks places in the picture, and cannot follow an edit of its frame. */
void warn_of_lost_regions(const struct revision *revision);
