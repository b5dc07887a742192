#pragma once

#include "pipeline/plan_cache.h"

struct cuimg_filter {
    struct chain *chain;
    struct plan_cache *plans;
};
