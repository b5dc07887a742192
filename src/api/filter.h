#pragma once

#include "backend/resident.h"

struct cuimg_filter {
    struct chain *chain;
    struct plan_cache *plans;
    struct resident_plans *resident;
};
