/* The weights of a resize, as tables. */
#include "ops/product/resample.h"

#include "core/memory.h"
#include "core/vectorise.h"

int64_t weight_count(const struct sampling *sampling) {
    int64_t count = 0;
    for (int64_t i = 0; i < sampling->outputs; i++)
        count += taps_of(sampling, i).count;
    return count;
}

int64_t most_taps(const struct sampling *sampling) {
    /* Rounding can move both ends of a band outwards. */
    return min64((int64_t)(2 * sampling->support) + 2, sampling->inputs);
}

/* Returns their total. */
SPECIALISED double weigh_taps(const struct sampling *sampling, int64_t output, struct band band,
                              double *restrict weights) {
    for (int64_t tap = 0; tap < band.count; tap += WEIGHT_RUN)
        weigh_run(sampling, output, band.first + tap, weights + tap);
    double total = 0;
    for (int32_t tap = 0; tap < band.count; tap++)
        total += weights[tap];
    return total;
}

VECTORISED static void weigh_in_double(const struct sampling *sampling, int64_t output,
                                       struct band band, double *restrict weights) {
    const double total = weigh_taps(sampling, output, band, weights);
    for (int32_t tap = 0; tap < band.count; tap++)
        weights[tap] = normalised_weight(weights[tap], total);
}

void weigh_band(const struct sampling *sampling, int64_t output, struct band band,
                double *weights) {
    weigh_in_double(sampling, output, band, weights);
}

size_t pass_tables_size(const struct sampling *sampling) {
    return (size_t)sampling->outputs * sizeof(struct band) +
           (size_t)(weight_count(sampling) + WEIGHT_RUN) * sizeof(int32_t);
}

VECTORISED static void weigh_in_fixed_point(const struct sampling *sampling, struct band *bands,
                                            double *restrict exact) {
    int32_t *restrict weights = (int32_t *)pass_weights(bands, sampling->outputs);
    uint32_t offset = 0;
    for (int64_t output = 0; output < sampling->outputs; output++) {
        const struct band band = taps_of(sampling, output);
        const double total = weigh_taps(sampling, output, band, exact);
        for (int64_t tap = 0; tap < band.count; tap += WEIGHT_RUN)
            for (int64_t i = tap; i < tap + WEIGHT_RUN; i++)
                weights[offset + i] = fixed_point_weight(normalised_weight(exact[i], total));
        bands[output] = (struct band){band.first, band.count, offset};
        offset += (uint32_t)band.count;
    }
}

bool fill_pass_tables(void *tables, const struct sampling *sampling, cuimg_error *error) {
    if (sampling->outputs * most_taps(sampling) > UINT32_MAX)
        return fail(error, CUIMG_ERROR_LIMIT, "the image is too long for so wide a filter");
    double *exact = allocate((size_t)most_taps(sampling) + WEIGHT_RUN, sizeof *exact, error);
    if (!exact)
        return false;
    weigh_in_fixed_point(sampling, tables, exact);
    free(exact);
    return true;
}
