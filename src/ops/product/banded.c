#include "ops/product/banded.h"

#include <string.h>

#include "core/memory.h"
#include "kernels/ops/product/banded.h"
#include "ops/product/banded_cpu.h"

bool band_matrix_create(struct band_matrix *matrix, int64_t outputs, int64_t weight_count,
                        cuimg_error *error) {
    *matrix = (struct band_matrix){.outputs = outputs, .weight_count = weight_count};
    if (weight_count > UINT32_MAX)
        return fail(error, CUIMG_ERROR_LIMIT, "the image is too long for so wide a filter");
    matrix->bands = allocate((size_t)outputs, sizeof *matrix->bands, error);
    if (matrix->bands)
        matrix->weights = allocate((size_t)weight_count, sizeof *matrix->weights, error);
    return matrix->weights != NULL;
}

void band_matrix_free(struct band_matrix *matrix) {
    free(matrix->bands);
    free(matrix->weights);
    free(matrix->scales);
    *matrix = (struct band_matrix){0};
}

struct product_form average_form(struct layout layout) {
    return (struct product_form){
        .out = layout, .alpha = has_alpha(layout.channels) ? ALPHA_WEIGHTED : ALPHA_UNWEIGHTED};
}

static struct row_range banded_input_rows(const struct op *op, struct row_range out) {
    const struct banded_tables *tables = op->tables;
    const struct band *bands = find_band_side(tables, tables->left).bands;
    return make_rows(bands[out.first].first, band_end(bands[out.end - 1]));
}

static double banded_cost(const struct op *op) {
    const struct banded_tables *tables = op->tables;
    const struct band middle = find_band_side(tables, tables->right).bands[op->out.width / 2];
    return cost_by_rows(op) * (double)op->in.width / (double)op->out.width + TAP_NS * middle.count;
}

static const struct op_kind banded_op = {.name = "banded product",
                                         .sums = true,
                                         .input_rows = banded_input_rows,
                                         .cpu = banded_cpu,
                                         .gpu = ON_GPU(launch_banded),
                                         .cost = banded_cost};

/* Takes room at the end of tables that are `size` bytes so far. */
static int64_t place_array(int64_t *size, int64_t count, size_t item_size) {
    const int64_t start = *size;
    *size += round_up(count * (int64_t)item_size, sizeof(double));
    return start;
}

static struct band_arrays place_matrix(int64_t *size, const struct band_matrix *matrix,
                                       int64_t outputs) {
    struct band_arrays arrays = {0};
    arrays.bands = place_array(size, outputs, sizeof(struct band));
    arrays.weights = place_array(size, matrix ? matrix->weight_count : 1, sizeof(double));
    if (matrix && matrix->scales)
        arrays.scales = place_array(size, outputs, sizeof(double));
    return arrays;
}

static void copy_matrix(uint8_t *tables, struct band_arrays arrays,
                        const struct band_matrix *matrix, int64_t outputs) {
    struct band *bands = (struct band *)(tables + arrays.bands);
    double *weights = (double *)(tables + arrays.weights);
    if (!matrix) {
        for (int32_t i = 0; i < outputs; i++)
            bands[i] = (struct band){.first = i, .count = 1};
        weights[0] = 1;
        return;
    }
    memcpy(bands, matrix->bands, (size_t)outputs * sizeof *bands);
    memcpy(weights, matrix->weights, (size_t)matrix->weight_count * sizeof *weights);
    if (matrix->scales)
        memcpy(tables + arrays.scales, matrix->scales, (size_t)outputs * sizeof(double));
}

bool plan_banded_product(struct plan *plan, const struct band_matrix *left,
                         const struct band_matrix *right, struct product_form form,
                         cuimg_error *error) {
    const struct shape out = {right ? right->outputs : plan->out.width,
                              left ? left->outputs : plan->out.height, form.out};
    int64_t size = sizeof(struct banded_tables);
    struct banded_tables places;
    places.left = place_matrix(&size, left, out.height);
    places.right = place_matrix(&size, right, out.width);

    struct op *op = plan_add(plan, &banded_op, out, error);
    if (!op || !op_copy_params(op, &form, sizeof form, error) ||
        !op_add_tables(op, (size_t)size, error))
        return false;
    memcpy(op->tables, &places, sizeof places);
    copy_matrix(op->tables, places.left, left, out.height);
    copy_matrix(op->tables, places.right, right, out.width);
    if (plan->backend == BACKEND_CPU)
        banded_cpu_prepare(op);
    return true;
}

bool plan_two_products(struct plan *plan, struct matrix_pair first, struct matrix_pair second,
                       struct product_form form, cuimg_error *error) {
    const uint32_t counts_white = plan->counts_white; /* which floats on the way reset */
    const bool ok =
        plan_banded_product(plan, first.left, first.right, entering_form(form), error) &&
        plan_banded_product(plan, second.left, second.right, leaving_form(form), error);
    plan->counts_white = counts_white;
    return ok;
}
