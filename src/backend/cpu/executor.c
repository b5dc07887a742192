#include "backend/conversion.h"
#include "backend/cpu/rows.h"

struct cpu_executor {
    struct executor executor;
    struct converter converter;
};

static enum job_state convert(const struct conversion *conversion,
                              const struct converter *converter, struct job *job) {
    if (job->admit && !job->admit(job, conversion))
        return JOB_BUSY;
    struct row_source *result = cpu_rows(conversion->plan, conversion->decoder.rows, job->pool,
                                         converter->timing, &job->error);
    const bool ok = result && conversion_write(conversion, converter, result, job);
    rows_close(result);
    return ok ? JOB_DONE : JOB_FAILED;
}

static enum job_state submit(struct executor *executor, struct job *job) {
    const struct converter *converter = &((struct cpu_executor *)executor)->converter;
    struct conversion conversion;
    job->state = JOB_FAILED;
    if (conversion_open(&conversion, converter, job)) {
        job->state = convert(&conversion, converter, job);
        conversion_close(&conversion, converter);
    }
    return job->state;
}

static struct job *collect(struct executor *executor, bool wait) {
    return NULL;
}

static void destroy(struct executor *executor) {
    plan_cache_destroy(((struct cpu_executor *)executor)->converter.plans);
    free(executor);
}

struct executor *cpu_executor_create(const struct recipe *recipe, struct timing *timing,
                                     cuimg_error *error) {
    struct plan_cache *plans = plan_cache_create(recipe->chain, error);
    struct cpu_executor *cpu = plans ? allocate(1, sizeof *cpu, error) : NULL;
    if (!cpu) {
        plan_cache_destroy(plans);
        return NULL;
    }
    *cpu =
        (struct cpu_executor){{submit, collect, destroy, 0}, {recipe, BACKEND_CPU, plans, timing}};
    return &cpu->executor;
}
