#pragma once

#include "ops/plan.h"

/* The tables of the profiles met so far, which plans borrow. Safe from several threads. */
struct colour_cache;

struct colour_cache *colour_cache_create(cuimg_error *error);
/* Frees the tables. The cache itself is one allocation. */
void colour_cache_clear(struct colour_cache *cache);

/* Converts from plan->profile, if there is one. */
bool plan_srgb(struct plan *plan, struct colour_cache *cache, cuimg_error *error);
