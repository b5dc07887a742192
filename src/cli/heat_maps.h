/* The files that compare --diff writes. */
#pragma once

#include "cli/options.h"
#include "cli/pairs.h"

/* Refuses, before anything is written, a map that would land on an input, on another map or,
 * without --overwrite, on any file. */
bool check_heat_maps(const struct options *options, const struct pairs *pairs, cuimg_error *error);

bool save_heat_map(cuimg_context *context, const struct options *options, const struct pair *pair,
                   const cuimg_image *map, cuimg_error *error);
