/* Lays out an 8-bit resize's weights for kernels/ops/product/resample.cu, which makes both passes
 * at once. */
#include "kernels/ops/product/resample.h"
#include "ops/product/resample.h"

/* A block walks through all the input rows of its tile. Past this shrink too few blocks would share
 * the horizontal pass, so that gets a launch of its own. */
enum { MAX_FUSED_SHRINK = 32 };

/* One side's matrix, with a row for each sample rather than each pixel. */
struct side {
    const struct band_matrix *matrix; /* NULL is the identity */
    int64_t pixels;
    int channels;
};

static struct band band_at(const struct side *side, int64_t pixel) {
    return side->matrix ? side->matrix->bands[pixel] : (struct band){(int32_t)pixel, 1, 0};
}

static struct piece_band pieces_of(const struct side *side, int64_t pixel) {
    const struct band band = band_at(side, pixel);
    const int64_t first = band.first, end = first + band.count;
    return (struct piece_band){.first = (int32_t)(first * side->channels / PIECE_SAMPLES),
                               .end = (int32_t)ceil_div(end * side->channels, PIECE_SAMPLES)};
}

static int64_t weights_size(const struct side *side) {
    int64_t pieces = 0;
    for (int64_t pixel = 0; pixel < side->pixels; pixel++) {
        const struct piece_band band = pieces_of(side, pixel);
        pieces += band.end - band.first;
    }
    return pieces * side->channels * (int64_t)sizeof(struct weight_piece);
}

static void put_weight(struct weight_piece *pieces, int64_t position, int32_t weight) {
    for (int digit = WEIGHT_DIGITS - 1; digit >= 0; digit--) {
        const int8_t lowest = (int8_t)weight;
        pieces[position / PIECE_SAMPLES].digits[digit][position % PIECE_SAMPLES] = lowest;
        weight = (weight - lowest) / 256;
    }
}

/* Puts the weights at `offset` in the tables, and returns where they end. */
static int64_t lay_out(const struct side *side, struct piece_band *bands, uint8_t *tables,
                       int64_t offset) {
    for (int64_t pixel = 0; pixel < side->pixels; pixel++) {
        const struct band band = band_at(side, pixel);
        struct piece_band pieces = pieces_of(side, pixel);
        const int64_t start = (int64_t)band.first * side->channels % PIECE_SAMPLES;
        for (int c = 0; c < side->channels; c++) {
            pieces.offset = offset;
            *bands++ = pieces;
            for (int64_t tap = 0; tap < band.count; tap++)
                put_weight((struct weight_piece *)(tables + offset),
                           start + tap * side->channels + c,
                           fixed_point_weight(
                               side->matrix ? side->matrix->weights[band.offset + tap] : 1));
            offset += (pieces.end - pieces.first) * (int64_t)sizeof(struct weight_piece);
        }
    }
    return offset;
}

static struct row_range input_rows(const struct op *op, struct row_range out) {
    const struct piece_band *bands = op->tables;
    return make_rows((int64_t)bands[out.first].first * PIECE_SAMPLES,
                     min64((int64_t)bands[out.end - 1].end * PIECE_SAMPLES, op->in.height));
}

static const struct op_kind resample_op = {
    .name = "resize", .input_rows = input_rows, .gpu = ON_GPU(launch_resample)};

static bool add_product(struct plan *plan, const struct band_matrix *left,
                        const struct band_matrix *right, cuimg_error *error) {
    struct shape out = plan->out;
    out.height = left ? left->outputs : out.height;
    out.width = right ? right->outputs : out.width;
    struct op *op = plan_add(plan, &resample_op, out, error);
    if (!op)
        return false;
    const struct side rows = {left, out.height, 1},
                      columns = {right, out.width, out.layout.channels};
    const int64_t bands_size = (out.height + row_bytes(out)) * (int64_t)sizeof(struct piece_band);
    struct piece_band *bands = op_add_tables(
        op, (size_t)(bands_size + weights_size(&rows) + weights_size(&columns)), error);
    if (!bands)
        return false;
    const int64_t offset = lay_out(&rows, bands, op->tables, bands_size);
    lay_out(&columns, bands + out.height, op->tables, offset);
    return true;
}

bool plan_resample_on_gpu(struct plan *plan, const struct band_matrix *left,
                          const struct band_matrix *right, cuimg_error *error) {
    if (left && right && plan->out.height > MAX_FUSED_SHRINK * left->outputs)
        return add_product(plan, NULL, right, error) && add_product(plan, left, NULL, error);
    return add_product(plan, left, right, error);
}
