#include "backend/cpu/rows.h"

#include <string.h>

#include "core/memory.h"
#include "plan/bands.h"

enum {
    /* Less than this is not worth handing to another thread. */
    MIN_SHARE_BYTES = 32 << 10,
    /* More than this is cut up further, so that a thread that falls behind delays little. */
    MAX_SHARE_BYTES = 1 << 20,
};

struct cpu_backend {
    struct band_backend backend;
    const struct plan *plan;
    struct pool *pool;
    struct timing *timing;
    uint8_t *scratch;
    size_t scratch_stride; /* from one thread's to the next */
    void *states[];        /* of each operation, once its survey is done */
};

/* The rows of one call, shared out among the threads. */
struct shares {
    const struct cpu_backend *cpu;
    const struct op *op;
    struct task task;
    struct row_range rows;
    int64_t rows_each, columns_each;
};

static int64_t share_out(struct shares *shares, struct row_range rows, int64_t bytes_per_row) {
    const int64_t even = ceil_div(row_count(rows), pool_threads(shares->cpu->pool));
    const int64_t most = max64(MAX_SHARE_BYTES / bytes_per_row, shares->op->efficient_rows);
    shares->rows = rows;
    shares->rows_each = max64(min64(even, most), ceil_div(MIN_SHARE_BYTES, bytes_per_row));
    shares->rows_each = round_up(shares->rows_each, max64(shares->op->rows_together, 1));
    return ceil_div(row_count(rows), shares->rows_each);
}

/* For a wide band, too low to give each thread its efficient rows. Returns the new number of
 * shares. */
static int64_t share_columns_too(struct shares *shares, int64_t count) {
    const struct op *op = shares->op;
    const int64_t rows = row_count(shares->rows), width = op->out.width;
    shares->columns_each = width;
    if (!op->columns_together || count == 1 || shares->rows_each >= op->efficient_rows ||
        width * op->out.layout.channels <= rows)
        return count;
    shares->columns_each = round_up(ceil_div(width, count), op->columns_together);
    const int64_t across = ceil_div(width, shares->columns_each);
    shares->rows_each = ceil_div(rows, count / across);
    return across * ceil_div(rows, shares->rows_each);
}

static struct row_range share(const struct shares *shares, int64_t index) {
    const int64_t first = shares->rows.first + index * shares->rows_each;
    return make_rows(first, min64(first + shares->rows_each, shares->rows.end));
}

static size_t state_stride(const struct op *op) {
    return (size_t)round_up((int64_t)op->state_size, CACHE_LINE);
}

static void survey_share(void *context, int64_t index, int slot) {
    const struct shares *shares = context;
    struct task task = shares->task;
    task.in = view_band(&task.in, share(shares, index));
    task.state = (uint8_t *)task.state + (size_t)slot * state_stride(shares->op);
    shares->op->kind->survey->add_band(shares->op, &task);
}

static void survey_round(struct shares *shares, int64_t count, size_t slots) {
    const struct op *op = shares->op;
    const struct survey *survey = op->kind->survey;
    uint8_t *states = shares->task.state;
    for (size_t slot = 1; slot < slots; slot++)
        memcpy(states + slot * state_stride(op), states, op->state_size);
    pool_for(shares->cpu->pool, count, survey_share, shares);
    for (size_t slot = 1; slot < slots; slot++)
        survey->merge(op, states, states + slot * state_stride(op));
    if (survey->conclude)
        survey->conclude(op, states);
}

static void *scratch_of(const struct cpu_backend *cpu, int slot) {
    return cpu->scratch + (size_t)slot * cpu->scratch_stride;
}

static void survey_part(void *context, int64_t index, int slot) {
    const struct shares *shares = context;
    shares->op->kind->survey->make_part(shares->op, &shares->task, index,
                                        scratch_of(shares->cpu, slot));
}

static void *run_survey(struct shares shares, cuimg_error *error) {
    const struct op *op = shares.op;
    const struct survey *survey = op->kind->survey;
    const int64_t count = share_out(&shares, shares.task.in.rows, row_bytes(op->in));
    const size_t slots =
        survey->make_part ? 1 : (size_t)min64(count, pool_threads(shares.cpu->pool));
    shares.task.state = allocate(slots, state_stride(op), error);
    if (!shares.task.state)
        return NULL;
    memset(shares.task.state, 0, op->state_size);
    if (survey->make_part)
        pool_for(shares.cpu->pool, op->survey_parts, survey_part, &shares);
    else
        for (int round = 0; round <= survey->further_rounds; round++)
            survey_round(&shares, count, slots);
    return shares.task.state;
}

static void run_share(void *context, int64_t index, int slot) {
    const struct shares *shares = context;
    struct task task = shares->task;
    const int64_t across = ceil_div(task.out.width, shares->columns_each);
    task.out = view_band(&task.out, share(shares, index / across));
    if (across > 1) {
        const int64_t first = index % across * shares->columns_each;
        task.in.data += first * pixel_bytes(shares->op->in.layout);
        task.out.data += first * pixel_bytes(shares->op->out.layout);
        task.in.width = task.out.width = min64(shares->columns_each, task.out.width - first);
    }
    shares->op->kind->cpu(shares->op, &task, scratch_of(shares->cpu, slot));
}

static bool run(struct band_backend *backend, int index, const struct view *in,
                const struct view *out, cuimg_error *error) {
    struct cpu_backend *cpu = (struct cpu_backend *)backend;
    if (!pool_check_interruption(cpu->pool, error))
        return false;
    const struct op *op = &cpu->plan->ops[index];
    struct shares shares = {.cpu = cpu, .op = op, .task = {*in, *out, op->tables, NULL}};
    struct span span;
    span_begin(&span, cpu->timing, op->step);
    if (op->kind->survey && !cpu->states[index])
        cpu->states[index] = run_survey(shares, error);
    const bool ok = !op->kind->survey || cpu->states[index];
    if (ok) {
        shares.task.state = cpu->states[index];
        const int64_t input_per_row = row_bytes(op->in) * op->in.height / op->out.height;
        const int64_t count =
            share_out(&shares, out->rows, max64(row_bytes(op->out), input_per_row));
        pool_for(cpu->pool, share_columns_too(&shares, count), run_share, &shares);
    }
    span_end(&span);
    return ok;
}

static bool load(struct band_backend *backend, struct row_source *source, const struct view *to,
                 cuimg_error *error) {
    struct span span;
    span_begin(&span, ((struct cpu_backend *)backend)->timing, "decode");
    const bool ok = source->read(source, to, error);
    span_end(&span);
    return ok;
}

static bool copy(struct band_backend *backend, const struct view *to, const struct view *from,
                 int64_t row_size, cuimg_error *error) {
    copy_rows(to, from, row_size);
    return true;
}

static void *allocate_window(struct band_backend *backend, size_t size, cuimg_error *error) {
    return allocate(size, 1, error);
}

static void release_window(struct band_backend *backend, void *memory) {
    free(memory);
}

static void destroy(struct band_backend *backend) {
    struct cpu_backend *cpu = (struct cpu_backend *)backend;
    for (int i = 0; i < cpu->plan->count; i++)
        free(cpu->states[i]);
    free(cpu->scratch);
    free(cpu);
}

struct row_source *cpu_rows(const struct plan *plan, struct row_source *input, struct pool *pool,
                            struct timing *timing, cuimg_error *error) {
    struct cpu_backend *cpu =
        allocate_zeroed(1, sizeof *cpu + (size_t)plan->count * sizeof(void *), error);
    if (!cpu)
        return NULL;
    int64_t scratch_size = 0;
    for (int i = 0; i < plan->count; i++)
        scratch_size = max64(scratch_size, (int64_t)plan->ops[i].scratch_size);
    *cpu = (struct cpu_backend){
        .backend = {.sizes = {band_bytes(pool), 1, pool_threads(pool)},
                    .on_host = true,
                    .allocate = allocate_window,
                    .release = release_window,
                    .load = load,
                    .copy = copy,
                    .deliver = copy,
                    .run = run,
                    .destroy = destroy},
        .plan = plan,
        .pool = pool,
        .timing = timing,
        .scratch_stride = (size_t)round_up(scratch_size, CACHE_LINE),
    };
    cpu->scratch = allocate((size_t)pool_threads(pool), cpu->scratch_stride, error);
    if (!cpu->scratch) {
        free(cpu);
        return NULL;
    }
    return bands_open(plan, input, &cpu->backend, error);
}
