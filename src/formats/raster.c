#include "formats/raster.h"

struct raster_writer {
    struct shape shape;
    row_packer *pack;
    size_t row_size;
    struct sink *sink;
    struct buffer packed;
};

void free_rows(struct row_source *source) {
    free(source);
}

struct row_source *raster_rows(struct shape shape, const uint8_t *pixels, cuimg_error *error) {
    struct row_source *source = allocate(1, sizeof *source, error);
    if (source) {
        *source = resident_rows(shape, whole_view(shape, (void *)pixels, row_bytes(shape)));
        source->close = free_rows;
    }
    return source;
}

static bool write_band(void *context, const struct view *band, cuimg_error *error) {
    struct raster_writer *writer = context;
    const size_t size = (size_t)row_count(band->rows) * writer->row_size;
    if (!writer->pack && (size_t)band->pitch == writer->row_size)
        return sink_write(writer->sink, band->data, size, error);
    if (!buffer_reserve(&writer->packed, size, error))
        return false;
    struct view packed = *band;
    packed.data = writer->packed.data;
    packed.pitch = (int64_t)writer->row_size;
    if (!writer->pack)
        copy_rows(&packed, band, packed.pitch);
    for (int64_t y = band->rows.first; writer->pack && y < band->rows.end; y++)
        if (!writer->pack(view_row(&packed, y), view_row(band, y), writer->shape, error))
            return false;
    return sink_write(writer->sink, packed.data, size, error);
}

bool write_raster(struct row_source *rows, row_packer *pack, int64_t size, struct sink *sink,
                  struct pool *pool, cuimg_error *error) {
    struct raster_writer writer = {rows->shape, pack, (size_t)size, sink, {0}};
    const bool ok = rows_for_each_band(rows, pool, write_band, &writer, error);
    buffer_free(&writer.packed);
    return ok;
}
