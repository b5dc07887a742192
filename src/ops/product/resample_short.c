/* Lays out an 8-bit resize's weights for kernels/ops/product/resample_short.cu, which
 * enlarges a photograph 1.5 times as fast as the plain passes do. */
#include "ops/product/resample.h"

static int64_t longest_band(const struct sampling *sampling) {
    int64_t longest = 0;
    for (int64_t i = 0; i < sampling->outputs; i++)
        longest = max64(longest, taps_of(sampling, i).count);
    return longest;
}

bool has_short_bands(const struct sampling *sampling) {
    return longest_band(sampling) <= MOST_SHORT_TAPS;
}

static struct row_range input_rows(const struct op *op, struct row_range out) {
    const struct band *bands = short_bands(op->tables, true);
    return make_rows(bands[out.first].first, band_end(bands[out.end - 1]));
}

static const struct op_kind short_bands_op = {.name = "short bands",
                                              .input_rows = input_rows,
                                              .gpu = ON_GPU(launch_resample_short_bands),
                                              .cost = cost_by_rows};

bool plan_short_bands(struct plan *plan, const struct sampling *across, const struct sampling *down,
                      cuimg_error *error) {
    const struct shape out = {across->outputs, down->outputs, plan->out.layout};
    const int taps = (int)round_up(max64(longest_band(across), longest_band(down)), 2);
    const size_t offset = sizeof offset + pass_tables_size(down);
    struct op *op = plan_add(plan, &short_bands_op, out, error);
    if (!op || !op_copy_params(op, &taps, sizeof taps, error) ||
        !op_add_tables(op, offset + pass_tables_size(across), error))
        return false;
    *(size_t *)op->tables = offset;
    return fill_pass_tables(short_bands(op->tables, true), down, error) &&
           fill_pass_tables(short_bands(op->tables, false), across, error);
}
