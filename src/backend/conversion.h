/* The part of a job that is the same on every back end: from the file's header to a checked plan,
 * and from the result's rows to the sink. */
#pragma once

#include "backend/job.h"
#include "plan/cache.h"

/* What the conversions of one executor have in common. */
struct converter {
    const struct recipe *recipe;
    enum backend backend;
    struct plan_cache *plans;
    struct timing *timing;
};

struct conversion {
    struct decoder decoder; /* its metadata is already that of the result */
    const struct plan *plan;
    const struct format *format;
    struct write_options write;
};

/* Fails, in job->error, on whatever the header already rules out; then there is nothing to close.
 */
bool conversion_open(struct conversion *conversion, const struct converter *converter,
                     struct job *job);
void conversion_close(struct conversion *conversion, const struct converter *converter);

/* Encodes `result` into job->sink. */
bool conversion_write(const struct conversion *conversion, const struct converter *converter,
                      struct row_source *result, struct job *job);
