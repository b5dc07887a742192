/* Lets the files of a run that have the same shape share one plan. Safe from several threads. */
#pragma once

#include "plan/planner.h"

struct plan_cache;

struct plan_cache *plan_cache_create(const struct chain *chain, cuimg_error *error);
void plan_cache_destroy(struct plan_cache *cache);

/* Every plan taken must be put back. */
const struct plan *plan_cache_take(struct plan_cache *cache, const struct plan_request *request,
                                   cuimg_error *error);
void plan_cache_put_back(struct plan_cache *cache, const struct plan *plan);
