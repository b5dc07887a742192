#include "kernels/ops/histogram/ranks.h"

#include "core/memory.h"
#include "ops/histogram/survey.h"

static void count_band(const struct op *op, const struct task *task) {
    struct ranks *ranks = task->state;
    const struct rank_prefixes prefixes = ranks->prefixes;
    const int channels = has_alpha(op->in.layout.channels) ? op->in.layout.channels : 1;
    const int64_t samples = op->in.width * op->in.layout.channels;
    for (int64_t y = task->in.rows.first; y < task->in.rows.end; y++) {
        const float *row = (const float *)view_row(&task->in, y);
        for (int64_t i = 0; i < samples; i++) {
            const int64_t alpha = i | (channels - 1);
            const int bin = rank_bin(prefixes, row[i]);
            if (bin >= 0 && (channels == 1 || (i != alpha && row[alpha] != 0)))
                ranks->bins[bin]++;
        }
    }
}

static void merge(const struct op *op, void *state, const void *other) {
    struct ranks *ranks = state;
    for (size_t i = 0; i < COUNT_OF(ranks->bins); i++)
        ranks->bins[i] += ((const struct ranks *)other)->bins[i];
}

static void conclude(const struct op *op, void *state) {
    struct ranks *ranks = state;
    conclude_round(ranks, ranks->bins, *(const uint32_t *)op->tables);
    memset(ranks->bins, 0, sizeof ranks->bins);
}

const struct survey ranks_survey = {.add_band = count_band,
                                    .merge = merge,
                                    .conclude = conclude,
                                    .further_rounds = RANK_ROUNDS - 1,
                                    .gpu = ON_GPU(launch_ranks_survey)};
