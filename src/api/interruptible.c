#include "api/interruptible.h"

#include "core/memory.h"

/* Enough to keep many threads busy, and tens of milliseconds of work for most steps. */
enum { SLAB_PIXELS = 1 << 24 };

struct interruptible {
    struct row_source rows;
    struct row_source *source;
    int64_t slab_rows;
    const struct pool *pool;
};

static bool read_slabs(struct row_source *rows, const struct view *band, cuimg_error *error) {
    const struct interruptible *self = (struct interruptible *)rows;
    for (int64_t y = band->rows.first; y < band->rows.end; y += self->slab_rows) {
        if (!pool_check_interruption(self->pool, error))
            return false;
        const struct view slab =
            view_band(band, (struct row_range){y, min64(y + self->slab_rows, band->rows.end)});
        if (!self->source->read(self->source, &slab, error))
            return false;
    }
    return true;
}

static void close_slabs(struct row_source *rows) {
    rows_close(((struct interruptible *)rows)->source);
    free(rows);
}

struct row_source *interruptible_rows(struct row_source *source, int64_t pixels,
                                      const struct pool *pool, cuimg_error *error) {
    if (!source || pixels <= SLAB_PIXELS)
        return source;
    struct interruptible *self = allocate(1, sizeof *self, error);
    if (!self) {
        rows_close(source);
        return NULL;
    }
    *self = (struct interruptible){
        .rows = {.shape = source->shape, .read = read_slabs, .close = close_slabs},
        .source = source,
        .slab_rows = max64(1, source->shape.height * SLAB_PIXELS / pixels),
        .pool = pool};
    return &self->rows;
}
