/* Lays out an 8-bit resize's weights for kernels/ops/product/resample_short.cu. */
#include "kernels/ops/product/resample.h"
#include "ops/product/resample.h"

static int longest_band(const struct band_matrix *matrix) {
    int64_t longest = 0;
    for (int64_t i = 0; i < matrix->outputs; i++)
        longest = max64(longest, matrix->bands[i].count);
    return (int)longest;
}

bool has_short_bands(const struct band_matrix *matrix) {
    return matrix && matrix->weight_count <= UINT32_MAX / 2 &&
           longest_band(matrix) <= MOST_SHORT_TAPS;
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
    int *taps = op ? op_add_params(op, sizeof *taps, error) : NULL;
    struct band *bands = taps ? op_add_tables(op, size, error) : NULL;
    if (!bands)
        return false;
    *taps = (int)round_up(max64(longest_band(left), longest_band(right)), 2);
    int32_t *weights = (int32_t *)(bands + out.height + out.width);
    lay_out_fixed_point(left, bands, weights, 0);
    lay_out_fixed_point(right, bands + out.height, weights, (uint32_t)left->weight_count);
    return true;
}
