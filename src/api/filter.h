#pragma once

#include "api/context.h"
#include "backend/resident.h"

struct cuimg_filter {
    struct chain *chain;
    struct plan_cache *plans;
    struct resident_plans *resident;
};

/* What to do to a file, but for how it is written. */
struct recipe filter_recipe(const cuimg_context *context, const cuimg_filter *filter,
                            const cuimg_load_options *options);
