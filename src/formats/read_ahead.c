#include "formats/read_ahead.h"

#include <pthread.h>

#include "core/memory.h"

enum {
    /* The rows that the thread hands over at once. */
    PIECE_BYTES = 256 << 10,
    MIN_PIECES = 4,
};

struct ahead {
    struct row_source rows;
    struct row_source *source;
    int64_t piece_rows, pieces; /* of the ring */
    uint8_t *ring;
    bool threaded;
    pthread_t thread;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    int64_t produced, consumed; /* rows */
    bool stopping, failed;
    cuimg_error error;
};

/* Rows from `first` to `end`, or to the end of their piece if that is sooner. */
static struct view ring_band(const struct ahead *ahead, int64_t first, int64_t end) {
    const struct shape shape = ahead->rows.shape;
    const int64_t place = first % (ahead->pieces * ahead->piece_rows);
    struct view band = whole_view(shape, ahead->ring + place * row_bytes(shape), row_bytes(shape));
    band.rows = make_rows(first, min64(end, round_up(first + 1, ahead->piece_rows)));
    return band;
}

static void *produce(void *argument) {
    struct ahead *ahead = argument;
    const int64_t height = ahead->rows.shape.height;
    pthread_mutex_lock(&ahead->lock);
    while (!ahead->stopping && !ahead->failed && ahead->produced < height) {
        if (ahead->produced - ahead->consumed > (ahead->pieces - 1) * ahead->piece_rows) {
            pthread_cond_wait(&ahead->changed, &ahead->lock);
            continue;
        }
        const struct view band = ring_band(ahead, ahead->produced, height);
        pthread_mutex_unlock(&ahead->lock);
        const bool ok = ahead->source->read(ahead->source, &band, &ahead->error);
        pthread_mutex_lock(&ahead->lock);
        ahead->failed = !ok;
        if (ok)
            ahead->produced = band.rows.end;
        pthread_cond_signal(&ahead->changed);
    }
    pthread_mutex_unlock(&ahead->lock);
    return NULL;
}

/* Gives back the rows above `y`, waits for row y, and returns how many rows are made. That is y
 * only after a failure. */
static int64_t await_row(struct ahead *ahead, int64_t y) {
    pthread_mutex_lock(&ahead->lock);
    ahead->consumed = y;
    pthread_cond_signal(&ahead->changed);
    while (ahead->produced == y && !ahead->failed)
        pthread_cond_wait(&ahead->changed, &ahead->lock);
    const int64_t produced = ahead->produced;
    pthread_mutex_unlock(&ahead->lock);
    return produced;
}

static bool read_rows(struct row_source *source, const struct view *band, cuimg_error *error) {
    struct ahead *ahead = (struct ahead *)source;
    if (!ahead->ring) {
        ahead->ring = allocate((size_t)(ahead->pieces * ahead->piece_rows),
                               (size_t)row_bytes(source->shape), error);
        if (!ahead->ring)
            return false;
        ahead->threaded = pthread_create(&ahead->thread, NULL, produce, ahead) == 0;
    }
    /* A thread that the system refuses only makes reading slower. */
    if (!ahead->threaded)
        return ahead->source->read(ahead->source, band, error);
    for (int64_t y = band->rows.first; y < band->rows.end;) {
        if (await_row(ahead, y) == y) {
            *error = ahead->error;
            return false;
        }
        const struct view from = ring_band(ahead, y, band->rows.end);
        const struct view to = view_band(band, from.rows);
        copy_rows(&to, &from, row_bytes(source->shape));
        y = from.rows.end;
    }
    return true;
}

static void close_rows(struct row_source *source) {
    struct ahead *ahead = (struct ahead *)source;
    if (ahead->threaded) {
        pthread_mutex_lock(&ahead->lock);
        ahead->stopping = true;
        pthread_cond_signal(&ahead->changed);
        pthread_mutex_unlock(&ahead->lock);
        pthread_join(ahead->thread, NULL);
    }
    rows_close(ahead->source);
    free(ahead->ring);
    free(ahead);
}

struct row_source *read_ahead(struct row_source *source, const struct pool *pool,
                              cuimg_error *error) {
    const int64_t row_size = row_bytes(source->shape);
    const int64_t piece_rows = ceil_div(PIECE_BYTES, row_size);
    if (pool_threads(pool) == 1 || source->shape.height < MIN_PIECES * piece_rows)
        return source;
    struct ahead *ahead = allocate(1, sizeof *ahead, error);
    if (!ahead) {
        rows_close(source);
        return NULL;
    }
    /* The ring must not fill up while the later stages work on a band. */
    *ahead = (struct ahead){
        .rows = {.shape = source->shape, .read = read_rows, .close = close_rows},
        .source = source,
        .piece_rows = piece_rows,
        .pieces = MIN_PIECES + band_bytes(pool) / (piece_rows * row_size),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    return &ahead->rows;
}
