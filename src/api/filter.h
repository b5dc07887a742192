#pragma once

#include "plan/cache.h"

struct cuimg_filter {
    struct chain *chain;
    struct plan_cache *plans;
};
