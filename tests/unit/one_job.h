/* A job from memory to memory, for tests that work below the runner. */
#pragma once

#include "backend/job.h"
#include "tests/unit/unit.h"

struct one_job {
    struct job job;
    struct input input;
    struct memory_sink result;
    struct destination destination;
};

static inline struct recipe recipe_of(const struct chain *chain) {
    const struct recipe recipe = {
        .chain = chain,
        .read = {.max_pixels = DEFAULT_MAX_PIXELS},
        .write = {.quality = DEFAULT_QUALITY, .compression = FAST_COMPRESSION},
        .plans = plan_cache_create(chain, &(cuimg_error){0})};
    assert_non_null(recipe.plans);
    return recipe;
}

static inline bool open_one_job(struct one_job *one, const struct recipe *recipe, struct bytes file,
                                enum backend backend) {
    *one = (struct one_job){
        .job = {.recipe = recipe, .destination = &one->destination, .key = file.size},
        .input = input_of_memory(file),
        .result = memory_sink(),
        .destination = {.sink = &one->result.sink}};
    return job_open(&one->job, &one->input, backend);
}

static inline void close_one_job(struct one_job *one) {
    job_close(&one->job);
    buffer_free(&one->result.buffer);
}
