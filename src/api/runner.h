#pragma once

#include "run/requests.h"

struct cuimg_runner {
    struct runner runner;
    struct timing timing;
    struct requests requests;
};

/* For `requests`: turns what cuimg_runner_submit() was given into an item. */
struct item *begin_submission(struct requests *requests, struct request *request);
