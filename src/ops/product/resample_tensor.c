/* Lays out the weights of an 8-bit resize for the tensor cores, which make both passes at once.
 * They shrink a photograph 1.9 times as fast as the plain passes do. */
#include "core/memory.h"
#include "ops/product/resample.h"

/* The tables of one side's pass, from which each sample, rather than each pixel, gets a band. */
struct side {
    const struct band *bands;
    int64_t pixels;
    int channels;
};

static struct piece_band pieces_of(const struct side *side, int64_t pixel) {
    const struct band band = side->bands[pixel];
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
    const int32_t *weights = pass_weights(side->bands, side->pixels);
    for (int64_t pixel = 0; pixel < side->pixels; pixel++) {
        const struct band band = side->bands[pixel];
        struct piece_band pieces = pieces_of(side, pixel);
        const int64_t start = (int64_t)band.first * side->channels % PIECE_SAMPLES;
        for (int c = 0; c < side->channels; c++) {
            pieces.offset = offset;
            *bands++ = pieces;
            for (int64_t tap = 0; tap < band.count; tap++)
                put_weight((struct weight_piece *)(tables + offset),
                           start + tap * side->channels + c, weights[band.offset + tap]);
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

static const struct op_kind tensor_op = {.name = "tensor passes",
                                         .input_rows = input_rows,
                                         .gpu = ON_GPU(launch_tensor_passes),
                                         .cost = cost_by_rows};

static bool add_tables(struct op *op, const struct side *rows, const struct side *columns,
                       cuimg_error *error) {
    const int64_t bands_size =
        (op->out.height + row_bytes(op->out)) * (int64_t)sizeof(struct piece_band);
    struct piece_band *bands =
        op_add_tables(op, (size_t)(bands_size + weights_size(rows) + weights_size(columns)), error);
    if (!bands)
        return false;
    const int64_t offset = lay_out(rows, bands, op->tables, bands_size);
    lay_out(columns, bands + op->out.height, op->tables, offset);
    return true;
}

bool plan_tensor_passes(struct plan *plan, const struct sampling *across,
                        const struct sampling *down, cuimg_error *error) {
    const struct shape out = {across->outputs, down->outputs, plan->out.layout};
    struct op *op = plan_add(plan, &tensor_op, out, error);
    struct band *rows = op ? allocate(pass_tables_size(down), 1, error) : NULL;
    struct band *columns = rows ? allocate(pass_tables_size(across), 1, error) : NULL;
    const bool ok = columns && fill_pass_tables(rows, down, error) &&
                    fill_pass_tables(columns, across, error) &&
                    add_tables(op, &(struct side){rows, out.height, 1},
                               &(struct side){columns, out.width, out.layout.channels}, error);
    free(rows);
    free(columns);
    return ok;
}
