#include "formats/png/encode_filter.h"

#include "core/vectorise.h"
#include "formats/samples.h"
#include "kernels/png/encoder/filter_choice.h"

enum { SHARE_BYTES = 64 << 10, PROBED_BYTES = MAX_PROBES * WORD_BYTES };

/* The probed words and their neighbours, side by side so that they fill vectors. */
struct gathered {
    uint8_t bytes[PROBED_BYTES], left[PROBED_BYTES], above[PROBED_BYTES], corner[PROBED_BYTES];
};

struct row {
    const uint8_t *bytes, *above;
    int64_t size;
    int pixel_size;
};

struct rating {
    uint16_t cost, misses;
};

SPECIALISED struct rating rate(enum png_filter filter, const struct gathered *probed, int size) {
    struct rating rating = {0, 0};
    _Static_assert(PROBED_BYTES * 128 <= UINT16_MAX, "the cost must fit");
    for (int i = 0; i < size; i++) {
        const uint16_t cost = residual_cost(residual(filter, probed->bytes[i], probed->left[i],
                                                     probed->above[i], probed->corner[i]));
        rating.cost += cost;
        rating.misses += cost < 1 ? cost : 1;
    }
    return rating;
}

/* `probed` is zero after the probes, which costs nothing under any filter. */
SPECIALISED enum png_filter choose_filter(const struct row *row, struct probes probes,
                                          struct gathered *probed) {
    enum { VECTOR = 32 };
    for (int i = 0, at = 0; i < probes.count; i++, at += WORD_BYTES) {
        const int64_t x = probe_offset(probes, i);
        memcpy(probed->bytes + at, row->bytes + x, WORD_BYTES);
        memcpy(probed->left + at, row->bytes + x - row->pixel_size, WORD_BYTES);
        memcpy(probed->above + at, row->above + x, WORD_BYTES);
        memcpy(probed->corner + at, row->above + x - row->pixel_size, WORD_BYTES);
    }
    const int size = (probes.count * WORD_BYTES + VECTOR - 1) & -VECTOR;
    const struct rating paeth = rate(FILTER_PAETH, probed, size);
    const uint32_t costs[PNG_FILTERS] = {
        rate(FILTER_NONE, probed, size).cost, rate(FILTER_SUB, probed, size).cost,
        rate(FILTER_UP, probed, size).cost, rate(FILTER_AVERAGE, probed, size).cost, paeth.cost};
    return cheapest_filter(probes, costs, paeth.misses);
}

SPECIALISED void filter_span(enum png_filter filter, const struct row *row, int64_t start,
                             int64_t size, uint8_t *restrict out) {
    const uint8_t *bytes = row->bytes + start;
    const uint8_t *above = row->above + start;
    const int64_t back = row->pixel_size;
    for (int64_t x = 0; x < size; x++)
        out[start + x] = residual(filter, bytes[x], bytes[x - back], above[x], above[x - back]);
}

SPECIALISED void filter_with(enum png_filter filter, const struct row *row, uint8_t *out) {
    enum { VECTOR = 64 };
    for (int x = 0; x < row->pixel_size; x++)
        out[x] = residual(filter, row->bytes[x], 0, row->above[x], 0);
    const int64_t rest = row->size - row->pixel_size;
    if (rest < VECTOR) {
        filter_span(filter, row, row->pixel_size, rest, out);
        return;
    }
    /* A last vector that overlaps the others is much quicker than a tail of single bytes. */
    filter_span(filter, row, row->pixel_size, rest & -VECTOR, out);
    filter_span(filter, row, row->size - VECTOR, VECTOR, out);
}

SPECIALISED void filter_row(enum png_filter filter, const struct row *row, uint8_t *out) {
    switch (filter) {
    case FILTER_SUB:
        filter_with(FILTER_SUB, row, out);
        break;
    case FILTER_UP:
        filter_with(FILTER_UP, row, out);
        break;
    case FILTER_AVERAGE:
        filter_with(FILTER_AVERAGE, row, out);
        break;
    case FILTER_PAETH:
        filter_with(FILTER_PAETH, row, out);
        break;
    default:
        memcpy(out, row->bytes, (size_t)row->size);
    }
}

/* A filter treats the two bytes of a sample apart, so they can take PNG's order after it. */
SPECIALISED void swap_pairs(uint8_t *bytes, int64_t size) {
    for (int64_t x = 0; x < size; x += 2) {
        const uint8_t low = bytes[x];
        bytes[x] = bytes[x + 1];
        bytes[x + 1] = low;
    }
}

VECTORISED static void filter_rows(const struct filter_job *job, struct row_range rows,
                                   uint8_t *out) {
    struct row row = {.size = row_bytes(job->shape), .pixel_size = pixel_bytes(job->shape.layout)};
    const struct probes probes = row_probes(row.size);
    struct gathered probed = {0};
    for (int64_t y = rows.first; y < rows.end; y++, out += 1 + row.size) {
        row.bytes = view_row(job->band, y);
        row.above = y > job->band->rows.first ? view_row(job->band, y - 1)
                    : y > 0                   ? job->row_above
                                              : row.bytes;
        const enum png_filter filter =
            y == 0 ? FIRST_ROW_FILTER : choose_filter(&row, probes, &probed);
        out[0] = (uint8_t)filter;
        filter_row(filter, &row, out + 1);
        if (job->shape.layout.type == SAMPLE_U16)
            swap_pairs(out + 1, row.size);
    }
}

/* Differences between bytes of eight pixels mean little, so only the first row is filtered. */
static void pack_rows(const struct filter_job *job, struct row_range rows, uint8_t *out) {
    const int64_t size = ceil_div(job->shape.width, WORD_BYTES);
    for (int64_t y = rows.first; y < rows.end; y++, out += 1 + size) {
        out[0] = y == 0 ? FIRST_ROW_FILTER : FILTER_NONE;
        pack_lowest_bits(out + 1, view_row(job->band, y), job->shape.width);
        for (int64_t x = size; y == 0 && x > 1; x--)
            out[x] = residual(FIRST_ROW_FILTER, out[x], out[x - 1], 0, 0);
    }
}

struct shape stored_shape(struct shape shape, bool bilevel) {
    if (bilevel)
        shape.width = ceil_div(shape.width, WORD_BYTES);
    return shape;
}

static int64_t rows_per_share(const struct filter_job *job) {
    return ceil_div(SHARE_BYTES, row_bytes(job->shape));
}

static void filter_share(void *context, int64_t index, int slot) {
    const struct filter_job *job = context;
    const int64_t skipped = index * rows_per_share(job);
    const int64_t first = job->band->rows.first + skipped;
    const struct row_range rows =
        make_rows(first, min64(first + rows_per_share(job), job->band->rows.end));
    uint8_t *out = job->stream + skipped * (1 + row_bytes(stored_shape(job->shape, job->bilevel)));
    (job->bilevel ? pack_rows : filter_rows)(job, rows, out);
}

void filter_band(struct filter_job job, struct pool *pool) {
    pool_for(pool, ceil_div(row_count(job.band->rows), rows_per_share(&job)), filter_share, &job);
}
