#include "ops/product/gaussian.h"

#include "core/memory.h"
#include "ops/product/banded.h"
#include "ops/product/separable.h"
#include "ops/product/wide_gaussian.h"

enum {
    RADIUS_SIGMAS = 4,
    COARSE_RADIUS = 32, /* past this, the way over a coarse grid is the faster one */
    NODE_TAPS = 10,     /* the nodes of that grid that make one pixel */
};

/* Between nodes, in sigmas. It aliases by 2 exp(-pi^2 / (2 * 0.7^2)) of white: 0.02 counts. */
static const double NODE_SPACING = 0.7;

/* Where a pixel is transparent, its neighbours decide its colour however little they weigh, so the
 * square of a weight must not vanish in a float. */
static const double LEAST_WEIGHT = 1e-15;

static double gaussian(double distance, double sigma) {
    const double z = distance / sigma;
    return fmax(exp(-z * z / 2), LEAST_WEIGHT);
}

static void fill_gaussian(double *weights, int64_t radius, double sigma) {
    for (int64_t d = 0; d <= radius; d++)
        weights[radius - d] = weights[radius + d] = gaussian((double)d, sigma);
}

static int64_t radius_of(double sigma) {
    return (int64_t)ceil(RADIUS_SIGMAS * sigma);
}

/* The part of a filter about `centre` that lies on a side of `size` pixels. */
static struct band clipped_band(int64_t centre, int64_t radius, int64_t size) {
    const int64_t first = max64(centre - radius, 0), end = min64(centre + radius + 1, size);
    return (struct band){(int32_t)first, (int32_t)(end - first),
                         (uint32_t)(first - (centre - radius))};
}

static bool add_scales(struct band_matrix *matrix, cuimg_error *error) {
    matrix->scales = allocate((size_t)matrix->outputs, sizeof *matrix->scales, error);
    return matrix->scales != NULL;
}

static bool exact_matrix(struct band_matrix *matrix, int64_t size, double sigma,
                         cuimg_error *error) {
    const int64_t radius = min64(radius_of(sigma), size - 1);
    if (!band_matrix_create(matrix, size, 2 * radius + 1, error) || !add_scales(matrix, error))
        return false;
    const double *middle = matrix->weights + radius;
    fill_gaussian(matrix->weights, radius, sigma);
    double total = 0; /* of the weights inside the image */
    for (int64_t d = 0; d <= radius; d++)
        total += middle[d];
    for (int64_t i = 0; i < size; i++) {
        matrix->bands[i] = clipped_band(i, radius, size);
        matrix->scales[i] = 1 / total;
        const double enters = i < radius ? middle[i + 1] : 0;
        const double leaves = size - 1 - i <= radius ? middle[size - 1 - i] : 0;
        total += enters - leaves;
    }
    return true;
}

/* A Gaussian is two narrower ones in a row, and what lies between them is so smooth that a few
 * nodes for each sigma hold all of it. `down` makes the nodes and `up` the pixels again, at a cost
 * that does not depend on sigma. The tails are not cut off at the radius, which 8 bits cannot show.
 */
static bool coarse_matrices(struct band_matrix *down, struct band_matrix *up, int64_t size,
                            double sigma, cuimg_error *error) {
    const int64_t spacing = (int64_t)(NODE_SPACING * sigma), radius = NODE_TAPS / 2 * spacing;
    const int64_t nodes = (size - 1) / spacing + NODE_TAPS, phases = min64(spacing, size);
    const int64_t first_node = spacing - radius;
    if (!band_matrix_create(down, nodes, 2 * radius + 1, error) ||
        !band_matrix_create(up, size, phases * NODE_TAPS, error) || !add_scales(up, error))
        return false;
    double *node_totals = allocate_zeroed((size_t)nodes, sizeof *node_totals, error);
    if (!node_totals)
        return false;

    fill_gaussian(down->weights, radius, sigma * M_SQRT1_2);
    for (int64_t node = 0; node < nodes; node++) {
        const struct band band = clipped_band(first_node + node * spacing, radius, size);
        down->bands[node] = band;
        for (int32_t t = 0; t < band.count; t++)
            node_totals[node] += down->weights[band.offset + t];
    }
    for (int64_t phase = 0; phase < phases; phase++)
        for (int t = 0; t < NODE_TAPS; t++)
            up->weights[phase * NODE_TAPS + t] = down->weights[(t + 1) * spacing - phase];
    for (int64_t i = 0; i < size; i++) {
        const struct band band = {(int32_t)(i / spacing), NODE_TAPS,
                                  (uint32_t)(i % spacing * NODE_TAPS)};
        double total = 0;
        for (int t = 0; t < NODE_TAPS; t++)
            total += up->weights[band.offset + t] * node_totals[band.first + t];
        up->bands[i] = band;
        up->scales[i] = 1 / total;
    }
    free(node_totals);
    return true;
}

static bool plan_coarse(struct plan *plan, double sigma, struct product_form form,
                        cuimg_error *error) {
    struct band_matrix left[2] = {0}, right[2] = {0};
    const bool ok = coarse_matrices(&left[0], &left[1], plan->out.height, sigma, error) &&
                    coarse_matrices(&right[0], &right[1], plan->out.width, sigma, error) &&
                    plan_two_products(plan, (struct matrix_pair){&left[0], &right[0]},
                                      (struct matrix_pair){&left[1], &right[1]}, form, error);
    for (int i = 0; i < 2; i++) {
        band_matrix_free(&left[i]);
        band_matrix_free(&right[i]);
    }
    return ok;
}

/* A side at a time, no tile sums the columns of its neighbours again. Sharpening cannot be split
 * like that, since its last pass needs the input. */
static bool plan_exact(struct plan *plan, double sigma, struct product_form form,
                       cuimg_error *error) {
    struct band_matrix left = {0}, right = {0};
    bool ok = exact_matrix(&left, plan->out.height, sigma, error) &&
              exact_matrix(&right, plan->out.width, sigma, error);
    if (ok && form.sharpening != 0)
        ok = plan_banded_product(plan, &left, &right, form, error);
    else if (ok)
        ok = plan_two_products(plan, (struct matrix_pair){.left = &left},
                               (struct matrix_pair){.right = &right}, form, error);
    band_matrix_free(&left);
    band_matrix_free(&right);
    return ok;
}

/* In a cell of sigma / 4, interpolation errs by at most 4e-4 of a weight, and 1e-5 of all of them
 * together. That falls with the fourth power of the size. Of the sizes that are accurate enough,
 * this takes the one with the fewest taps. */
static struct wide_gaussian choose_cells(double sigma, struct product_form form) {
    const double amplified = form.alpha == ALPHA_UNWEIGHTED ? 1 : fmax(form.sharpening / 2, 1);
    const int radius = (int)radius_of(sigma), largest = (int)(sigma / 4 / sqrt(sqrt(amplified)));
    struct wide_gaussian best = {form, radius, 1, radius};
    int fewest = INT32_MAX;
    for (int cell = 1; cell <= largest; cell++) {
        const int reach = (radius + 1) / cell - 1, cells = 2 * reach + 1;
        const int taps = cells * NODES * NODES / cell + 2 * radius + 1 - cells * cell;
        if (taps < fewest) {
            fewest = taps;
            best = (struct wide_gaussian){form, radius, cell, reach};
        }
    }
    return best;
}

static void fill_cell_tables(const struct wide_gaussian *filter, struct wide_tables tables,
                             double sigma) {
    /* Chebyshev's, from 0 to 1. */
    static const double shares[NODES] = {0.0380602337, 0.3086582838, 0.6913417162, 0.9619397663};
    double nodes[NODES];
    for (int p = 0; p < NODES; p++)
        nodes[p] = shares[p] * filter->cell - 0.5;
    for (int i = 0; i < filter->cell; i++) {
        for (int p = 0; p < NODES; p++) {
            double lagrange = 1;
            for (int other = 0; other < NODES; other++)
                lagrange *= other == p ? 1 : (i - nodes[other]) / (nodes[p] - nodes[other]);
            *tables.basis++ = (float)lagrange;
        }
    }
    for (int cell = -filter->reach; cell <= filter->reach; cell++)
        for (int k = 0; k < NODES * NODES; k++)
            *tables.couplings++ =
                (float)gaussian(cell * filter->cell + nodes[k / NODES] - nodes[k % NODES], sigma);
}

static bool plan_wide_side(struct plan *plan, const struct wide_gaussian *filter, bool vertical,
                           double sigma, cuimg_error *error) {
    struct band_matrix exact = {0};
    const int64_t length = vertical ? plan->out.height : plan->out.width;
    const struct op *op = exact_matrix(&exact, length, sigma, error)
                              ? plan_wide_pass(plan, filter, vertical, error)
                              : NULL;
    if (op) {
        const struct wide_tables tables = find_wide_tables(filter, op->tables);
        fill_cell_tables(filter, tables, sigma);
        /* Those that no two pixels are far enough apart for stay zero. */
        for (int64_t i = 0; i < exact.weight_count; i++)
            tables.weights[filter->radius - exact.weight_count / 2 + i] = (float)exact.weights[i];
        for (int64_t i = 0; i < length; i++)
            tables.scales[i] = (float)exact.scales[i];
    }
    band_matrix_free(&exact);
    return op != NULL;
}

static bool plan_wide(struct plan *plan, double sigma, struct product_form form,
                      cuimg_error *error) {
    const uint32_t counts_white = plan->counts_white; /* which floats on the way reset */
    const struct wide_gaussian filter = choose_cells(sigma, form);
    const bool ok = plan_wide_side(plan, &filter, true, sigma, error) &&
                    plan_wide_side(plan, &filter, false, sigma, error);
    plan->counts_white = counts_white;
    return ok;
}

/* Each tap of either pass can add half a unit in the last place, to colour and to alpha, which
 * sharpening amplifies. */
static bool float_keeps_sharpening_exact(int64_t radius, struct product_form form) {
    const double taps = (form.alpha == ALPHA_UNWEIGHTED ? 2 : 4) * (2 * (double)radius + 1);
    return form.sharpening * taps * form.out.white * FLT_EPSILON / 2 <= 1;
}

bool plan_gaussian(struct plan *plan, double sigma, struct product_form form, cuimg_error *error) {
    const int64_t radius = radius_of(sigma);
    /* Next to transparency, colour can come from the tails alone. */
    if (radius > COARSE_RADIUS && form.out.type == SAMPLE_U8 && form.alpha == ALPHA_UNWEIGHTED &&
        form.sharpening == 0)
        return plan_coarse(plan, sigma, form, error);
    if (radius > MAX_SEPARABLE_RADIUS && form.out.type == SAMPLE_U8)
        return plan_wide(plan, sigma, form, error);
    if (radius > MAX_SEPARABLE_RADIUS || !float_keeps_sharpening_exact(radius, form))
        return plan_exact(plan, sigma, form, error);
    double weights[2 * MAX_SEPARABLE_RADIUS + 1];
    fill_gaussian(weights, radius, sigma);
    return plan_separable_filter(plan, weights, (int)radius, form, error);
}
