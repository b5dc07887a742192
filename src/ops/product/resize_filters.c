#include "ops/product/resize_filters.h"

#include <math.h>
#include <string.h>

#include "core/memory.h"

static double box(double x) {
    return x > -0.5 && x <= 0.5 ? 1 : 0;
}

static double triangle(double x) {
    return fmax(1 - fabs(x), 0);
}

/* Keys' cubic. */
static double cubic(double x) {
    const double a = -0.5;
    x = fabs(x);
    if (x < 1)
        return ((a + 2) * x - (a + 3)) * x * x + 1;
    return x < 2 ? (((x - 5) * x + 8) * x - 4) * a : 0;
}

static double sinc(double x) {
    return x == 0 ? 1 : sin(x * M_PI) / (x * M_PI);
}

static double lanczos(double x) {
    return x >= -3 && x < 3 ? sinc(x) * sinc(x / 3) : 0;
}

static const struct {
    double (*weight)(double x);
    double support;
} FILTERS[] = {
    [RESIZE_LANCZOS] = {lanczos, 3},
    [RESIZE_BICUBIC] = {cubic, 2},
    [RESIZE_BILINEAR] = {triangle, 1},
    [RESIZE_BOX] = {box, 0.5},
};

struct sampling {
    enum resize_filter filter;
    int64_t inputs;
    double step;    /* inputs per output */
    double stretch; /* of the filter, which averages away what a shrink cannot keep */
};

static double centre_of(const struct sampling *sampling, int64_t output) {
    return ((double)output + 0.5) * sampling->step;
}

static struct band taps_of(const struct sampling *sampling, int64_t output) {
    const double centre = centre_of(sampling, output);
    const double support = FILTERS[sampling->filter].support * sampling->stretch;
    const int64_t first = max64((int64_t)(centre - support + 0.5), 0);
    const int64_t end = min64((int64_t)(centre + support + 0.5), sampling->inputs);
    return (struct band){.first = (int32_t)first, .count = (int32_t)(end - first)};
}

static void weigh(const struct sampling *sampling, int64_t output, struct band band,
                  double *weights) {
    const double centre = centre_of(sampling, output), squeeze = 1 / sampling->stretch;
    double total = 0;
    for (int32_t tap = 0; tap < band.count; tap++) {
        weights[tap] =
            FILTERS[sampling->filter].weight((band.first + tap - centre + 0.5) * squeeze);
        total += weights[tap];
    }
    for (int32_t tap = 0; total != 0 && tap < band.count; tap++)
        weights[tap] /= total;
}

static int64_t greatest_common_divisor(int64_t a, int64_t b) {
    while (b != 0) {
        const int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* Whether weigh() would give two outputs the very same weights. Both differences are exact. */
static bool in_phase(const struct sampling *sampling, const struct band *bands, int64_t a,
                     int64_t b) {
    return bands[a].count == bands[b].count &&
           centre_of(sampling, a) - bands[a].first == centre_of(sampling, b) - bands[b].first;
}

bool resize_matrix(struct band_matrix *matrix, enum resize_filter filter, int64_t inputs,
                   int64_t outputs, cuimg_error *error) {
    const double step = (double)inputs / (double)outputs;
    const struct sampling sampling = {filter, inputs, step, fmax(step, 1)};
    int64_t weight_count = 0;
    for (int64_t i = 0; i < outputs; i++)
        weight_count += taps_of(&sampling, i).count;
    if (!band_matrix_create(matrix, outputs, weight_count, error))
        return false;
    /* On a thin image, weighing takes longer than resizing, and simple ratios repeat themselves. */
    const int64_t period = outputs / greatest_common_divisor(inputs, outputs);
    uint32_t offset = 0;
    for (int64_t i = 0; i < outputs; i++) {
        struct band *band = &matrix->bands[i];
        *band = taps_of(&sampling, i);
        band->offset = offset;
        if (i >= period && in_phase(&sampling, matrix->bands, i, i - period))
            memcpy(matrix->weights + offset, matrix->weights + matrix->bands[i - period].offset,
                   (size_t)band->count * sizeof *matrix->weights);
        else
            weigh(&sampling, i, *band, matrix->weights + offset);
        offset += (uint32_t)band->count;
    }
    return true;
}

int32_t *nearest_indices(int64_t inputs, int64_t outputs, cuimg_error *error) {
    int32_t *indices = allocate((size_t)outputs, sizeof *indices, error);
    const double step = (double)inputs / (double)outputs;
    /* Repeated addition, not a product: the two round differently. */
    double position = step / 2;
    for (int64_t i = 0; indices && i < outputs; i++) {
        indices[i] = (int32_t)min64((int64_t)position, inputs - 1);
        position += step;
    }
    return indices;
}
