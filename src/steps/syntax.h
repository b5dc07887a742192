/* The kinds of value that several steps take. */
#pragma once

#include "ops/geometry/geometry.h"

/* Takes a count of pixels, from `least` to MAX_SIDE, from the start of *text. */
bool take_pixels(const char **text, int64_t least, int64_t *pixels);

/* WxH or WxH+X+Y. `placed` tells which. */
bool parse_area(const char *text, struct rectangle *area, bool *placed);

/* LOW..HIGH, in either order. */
bool parse_range(const char *text, double *low, double *high);

/* RRGGBB, with or without a # before it. */
bool parse_colour(const char *text, uint8_t rgb[3], cuimg_error *error);

/* Ends the error's message with "did you mean `word`", unless that is NULL. */
void error_suggest(cuimg_error *error, const char *word);
