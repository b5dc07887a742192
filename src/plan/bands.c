#include "plan/bands.h"

#include "core/memory.h"

struct window {
    struct view view; /* the rows held now */
    int64_t row_size;
    int64_t capacity; /* in rows */
    void *memory;     /* taken on first use, and given back after the last */
};

struct bands {
    struct row_source result;
    const struct plan *plan;
    struct row_source *input;
    struct band_backend *backend;
    /* Window i is the input of operation i; the one after the last holds the result. */
    struct window windows[];
};

static struct shape window_shape(const struct plan *plan, int index) {
    return index < plan->count ? plan->ops[index].in : plan->out;
}

/* The most input rows that one output row needs. */
static int64_t reach(const struct op *op) {
    int64_t most = 1;
    for (int64_t y = 0; op->kind->input_rows && y < op->out.height && most < op->in.height; y++)
        most = max64(most, row_count(op_input_rows(op, make_rows(y, y + 1))));
    return most;
}

static struct window plan_window(const struct plan *plan, int index,
                                 const struct band_sizes *sizes) {
    const struct shape shape = window_shape(plan, index);
    const int64_t pitch = round_up(row_bytes(shape), sizes->pitch_alignment);
    int64_t rows_per_thread = 1;
    int64_t kept = 0; /* from one band to the next, at most */
    if (index > 0)
        rows_per_thread = max64(rows_per_thread, plan->ops[index - 1].efficient_rows);
    if (index < plan->count) {
        rows_per_thread = max64(rows_per_thread, plan->ops[index].efficient_rows);
        kept = reach(&plan->ops[index]) - 1;
    }
    /* No fewer new rows than kept ones: sliding then never copies rows onto each other. */
    const int64_t fresh =
        max64(max64(sizes->band_bytes / pitch, rows_per_thread * sizes->threads), max64(kept, 1));
    struct view empty = whole_view(shape, NULL, pitch);
    empty.rows.end = 0;
    return (struct window){empty, row_bytes(shape), min64(kept + fresh, shape.height), NULL};
}

uint64_t bands_memory(const struct plan *plan, const struct band_sizes *sizes) {
    uint64_t total = 0;
    for (int i = 0; i <= plan->count; i++) {
        const struct window window = plan_window(plan, i, sizes);
        total += (uint64_t)(window.capacity * window.view.pitch);
    }
    return total;
}

static bool produce(struct bands *bands, int index, const struct view *band, cuimg_error *error);

/* Drops the rows above `first`, and fills the room that this leaves. */
static bool slide(struct bands *bands, int index, int64_t first, cuimg_error *error) {
    struct band_backend *backend = bands->backend;
    struct window *window = &bands->windows[index];
    if (!window->memory) {
        window->memory =
            backend->allocate(backend, (size_t)(window->capacity * window->view.pitch), error);
        if (!window->memory)
            return false;
        window->view.data = window->memory;
    }
    const struct view old = window->view;
    window->view.rows = make_rows(first, min64(first + window->capacity, old.height));

    const struct view kept = view_band(&window->view, make_rows(first, max64(first, old.rows.end)));
    if (row_count(kept.rows) > 0 && !backend->copy(backend, &kept, &old, window->row_size, error))
        return false;
    const struct view fresh =
        view_band(&window->view, make_rows(kept.rows.end, window->view.rows.end));
    return index == 0 ? backend->load(backend, bands->input, &fresh, error)
                      : produce(bands, index - 1, &fresh, error);
}

static bool bring_into_window(struct bands *bands, int index, struct row_range rows,
                              cuimg_error *error) {
    const struct row_range *held = &bands->windows[index].view.rows;
    while (held->end < rows.end) {
        /* An operation can pass over rows that nobody needs, but a decoder cannot. */
        const int64_t first = index == 0 ? min64(rows.first, held->end) : rows.first;
        if (!slide(bands, index, first, error))
            return false;
    }
    return true;
}

static void release_window(struct bands *bands, int index) {
    struct window *window = &bands->windows[index];
    if (window->memory)
        bands->backend->release(bands->backend, window->memory);
    window->memory = NULL;
}

/* The longest start of `wanted` that input rows above `available_end` are enough for. */
static struct row_range computable_rows(const struct op *op, struct row_range wanted,
                                        int64_t available_end) {
    int64_t low = wanted.first + 1, high = wanted.end;
    while (low < high) {
        const int64_t end = (low + high + 1) / 2;
        if (op_input_rows(op, make_rows(wanted.first, end)).end <= available_end)
            low = end;
        else
            high = end - 1;
    }
    return make_rows(wanted.first, low);
}

/* Fills `band` with output rows of operation `index`. */
static bool produce(struct bands *bands, int index, const struct view *band, cuimg_error *error) {
    const struct op *op = &bands->plan->ops[index];
    const struct view *in = &bands->windows[index].view;
    for (int64_t y = band->rows.first; y < band->rows.end;) {
        if (!bring_into_window(bands, index, op_input_rows(op, make_rows(y, y + 1)), error))
            return false;
        const struct view out =
            view_band(band, computable_rows(op, make_rows(y, band->rows.end), in->rows.end));
        if (!bands->backend->run(bands->backend, index, in, &out, error))
            return false;
        y = out.rows.end;
    }
    if (band->rows.end == band->height)
        release_window(bands, index);
    return true;
}

static bool copy_from_last_window(struct bands *bands, const struct view *band,
                                  cuimg_error *error) {
    const int last = bands->plan->count;
    const struct window *window = &bands->windows[last];
    for (int64_t y = band->rows.first; y < band->rows.end;) {
        if (!bring_into_window(bands, last, make_rows(y, y + 1), error))
            return false;
        const struct view part =
            view_band(band, make_rows(y, min64(band->rows.end, window->view.rows.end)));
        if (!bands->backend->deliver(bands->backend, &part, &window->view, window->row_size, error))
            return false;
        y = part.rows.end;
    }
    return true;
}

/* The last window only turns short reads into efficient bands, at the price of a copy. */
static bool needs_last_window(const struct bands *bands, struct row_range rows) {
    const struct plan *plan = bands->plan;
    const int64_t enough =
        plan->ops[plan->count - 1].efficient_rows * bands->backend->sizes.threads;
    return row_count(rows) < min64(enough, plan->out.height) ||
           bands->windows[plan->count].view.rows.end > rows.first;
}

static bool read_result(struct row_source *source, const struct view *band, cuimg_error *error) {
    struct bands *bands = (struct bands *)source;
    const struct plan *plan = bands->plan;
    const bool direct = bands->backend->on_host;
    bool ok;
    if (direct && plan->count == 0)
        return bands->backend->load(bands->backend, bands->input, band, error);
    if (direct && !needs_last_window(bands, band->rows))
        ok = produce(bands, plan->count - 1, band, error);
    else
        ok = copy_from_last_window(bands, band, error);
    /* Damage below the last row that the result needs is still damage. */
    if (ok && band->rows.end == band->height)
        ok = bring_into_window(bands, 0, make_rows(plan->in.height - 1, plan->in.height), error);
    return ok;
}

static void close_bands(struct row_source *source) {
    struct bands *bands = (struct bands *)source;
    for (int i = 0; i <= bands->plan->count; i++)
        release_window(bands, i);
    bands->backend->destroy(bands->backend);
    free(bands);
}

struct row_source *bands_open(const struct plan *plan, struct row_source *input,
                              struct band_backend *backend, cuimg_error *error) {
    struct bands *bands =
        allocate(1, sizeof *bands + ((size_t)plan->count + 1) * sizeof(struct window), error);
    if (!bands) {
        backend->destroy(backend);
        return NULL;
    }
    *bands = (struct bands){
        {.shape = plan->out, .read = read_result, .close = close_bands}, plan, input, backend};
    for (int i = 0; i <= plan->count; i++)
        bands->windows[i] = plan_window(plan, i, &backend->sizes);
    if (backend->on_host && input->resident.data) {
        bands->windows[0].view = input->resident;
        if (plan->count == 0)
            bands->result.resident = input->resident;
    }
    return &bands->result;
}
