/* Runs plans on pixels that are on a GPU, in the order of the caller's stream, and keeps the tables
 * of the last few plans there. Safe from several threads. */
#pragma once

#include "backend/store.h"
#include "plan/cache.h"

struct resident_plans;

/* `cache` must outlive it. */
struct resident_plans *resident_plans_create(struct plan_cache *cache, cuimg_error *error);
void resident_plans_destroy(struct resident_plans *resident);

/* The memory of one GPU's runs. All that have asked for it share it, until they are destroyed. */
struct store *resident_store(struct resident_plans *resident, int gpu_index, cuimg_error *error);

/* `run` lacks its tables and its workspace, which come from `store`. Its plan was taken
 * from the cache, and is no longer the caller's to put back. */
bool resident_run(struct resident_plans *resident, struct store *store,
                  const struct known_stream *stream, struct plan_run run, cuimg_error *error);
