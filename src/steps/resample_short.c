/* Lays out an 8-bit resize's weights for kernels/resample_short.cu. */
#include "kernels/resample.h"
#include "steps/resample.h"

/* With longer bands, neighbouring threads would read too far apart. */
enum { MOST_TAPS = 8 };

bool has_short_bands(const struct band_matrix *matrix) {
    bool suits = matrix && matrix->weight_count <= UINT32_MAX / 2;
    for (int64_t i = 1; suits && i < matrix->outputs; i++) {
        const struct band before = matrix->bands[i - 1], band = matrix->bands[i];
        suits = band.count <= MOST_TAPS && (band.count == 1 || band.first >= band_end(before));
    }
    return suits && matrix->bands[0].count <= MOST_TAPS;
}

static struct row_range input_rows(const struct op *op, struct row_range out) {
    const struct band *bands = op->tables;
    return make_rows(bands[out.first].first, band_end(bands[out.end - 1]));
}

static const struct op_kind short_bands_op = {
    .name = "resize", .input_rows = input_rows, .gpu = ON_GPU(launch_resample_short_bands)};

bool plan_short_bands_on_gpu(struct plan *plan, const struct band_matrix *left,
                             const struct band_matrix *right, cuimg_error *error) {
    const struct shape out = {right->outputs, left->outputs, plan->out.layout};
    struct op *op = plan_add(plan, &short_bands_op, out, error);
    const size_t size = (size_t)(out.height + out.width) * sizeof(struct band) +
                        (size_t)(left->weight_count + right->weight_count) * sizeof(int32_t);
    struct band *bands = op ? op_add_tables(op, size, error) : NULL;
    if (!bands)
        return false;
    int32_t *weights = (int32_t *)(bands + out.height + out.width);
    lay_out_fixed_point(left, bands, weights, 0);
    lay_out_fixed_point(right, bands + out.height, weights, (uint32_t)left->weight_count);
    return true;
}
