#include "core/rows.h"

#include "core/memory.h"

enum { BAND_BYTES_PER_THREAD = 256 << 10 };

static bool read_resident(struct row_source *source, const struct view *band, cuimg_error *error) {
    copy_rows(band, &source->resident, row_bytes(source->shape));
    return true;
}

struct row_source resident_rows(struct shape shape, struct view pixels) {
    return (struct row_source){.shape = shape, .read = read_resident, .resident = pixels};
}

void rows_close(struct row_source *source) {
    if (source && source->close)
        source->close(source);
}

bool rows_load(struct row_source *source, struct image *image, cuimg_error *error) {
    if (image_create(image, source->shape, error) && source->read(source, &image->view, error))
        return true;
    image_free(image);
    return false;
}

int64_t band_bytes(const struct pool *pool) {
    return (int64_t)pool_threads(pool) * BAND_BYTES_PER_THREAD;
}

bool rows_for_each_band(struct row_source *source, const struct pool *pool, band_visitor *visit,
                        void *context, cuimg_error *error) {
    const struct shape shape = source->shape;
    const int64_t step = clamp64(band_bytes(pool) / row_bytes(shape), 1, shape.height);
    void *memory = NULL;
    if (!source->resident.data) {
        memory = allocate((size_t)step, (size_t)row_bytes(shape), error);
        if (!memory)
            return false;
    }
    struct view band = whole_view(shape, memory, row_bytes(shape));
    bool ok = true;
    for (int64_t y = 0; ok && y < shape.height; y += step) {
        band.rows = make_rows(y, min64(y + step, shape.height));
        if (memory)
            ok = source->read(source, &band, error);
        else
            band = view_band(&source->resident, band.rows);
        ok = ok && visit(context, &band, error);
    }
    free(memory);
    return ok;
}
