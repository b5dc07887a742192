#include "backend/parts.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "plan/tiles.h"

struct sink unwanted_part;

void name_part(char *path, const char *suffix) {
    char *at = has_image_extension(path) ? strrchr(path, '.') : path + strlen(path);
    const size_t length = strlen(suffix);
    memmove(at + length, at, strlen(at) + 1);
    memcpy(at, suffix, length); /* NOLINT(bugprone-not-null-terminated-result): the rest has it */
}

void suggest_pages(struct job *job) {
    const struct format *format = job->decoder.format;
    if (job->error.remedy == CUIMG_REMEDY_FIRST_FRAME && format && format->has_pages)
        job->error.remedy = CUIMG_REMEDY_PAGES;
}

/* A page that is not tiled is one tile. */
struct tile_grid {
    const struct job *job;
    struct tile_axis across, down;
};

static struct tile_grid grid_of(const struct job *job) {
    const struct shape shape = job->plan->out;
    const struct tiling *tiling = chain_tiling(job->recipe->chain);
    const struct tiling tiles = tiling ? *tiling : (struct tiling){shape.width, shape.height, 0};
    return (struct tile_grid){job, tile_axis(shape.width, tiles.width, tiles.overlap),
                              tile_axis(shape.height, tiles.height, tiles.overlap)};
}

struct shape part_shape(const struct job *job) {
    const struct tile_grid grid = grid_of(job);
    return (struct shape){grid.across.size, grid.down.size, job->plan->out.layout};
}

uint64_t parts_held_bytes(const struct job *job) {
    return chain_tiling(job->recipe->chain)
               ? (uint64_t)(row_bytes(job->plan->out) * part_shape(job).height)
               : 0;
}

static struct part part_at(const struct tile_grid *grid, int64_t column, int64_t row) {
    const struct job *job = grid->job;
    const int64_t left = tile_offset(grid->across, column), top = tile_offset(grid->down, row);
    const struct transform shift = {{{1, 0, (double)-left}, {0, 1, (double)-top}}, true};
    struct part part = {.transform = transform_then(job->edit.transform, shift)};
    const int length = job_splits_pages(job) ? snprintf(part.suffix, sizeof part.suffix,
                                                        "_p%04" PRId64, job->page + 1)
                                             : 0;
    if (chain_tiling(job->recipe->chain))
        snprintf(part.suffix + length, sizeof part.suffix - (size_t)length,
                 "_y%" PRId64 "_x%" PRId64, top, left);
    return part;
}

bool list_page_parts(const struct job *job, part_visitor *visit, void *context,
                     cuimg_error *error) {
    const struct tile_grid grid = grid_of(job);
    for (int64_t row = 0; row < grid.down.count; row++) {
        for (int64_t column = 0; column < grid.across.count; column++) {
            const struct part part = part_at(&grid, column, row);
            if (!visit(context, &part, error))
                return false;
        }
    }
    return true;
}

static bool write_part(const struct job *job, const struct part *part, struct row_source *rows,
                       struct pool *pool, cuimg_warnings *warnings, cuimg_error *error) {
    struct metadata metadata;
    if (!metadata_copy(&metadata, &job->decoder.metadata, error))
        return false;
    struct edit edit = job->edit;
    edit.transform = part->transform;
    edit.width = rows->shape.width;
    edit.height = rows->shape.height;
    struct destination *destination = job->destination;
    struct sink *sink = metadata_follow(&metadata, &edit, job->format, &job->write, warnings, error)
                            ? destination->open_part(destination, part, error)
                            : NULL;
    const bool wanted = sink && sink != &unwanted_part;
    /* The sink is the part's own, so only closing it must wait. */
    struct write_options options = job->write;
    options.await_turn = NULL;
    const bool whole =
        wanted && job->format->write(rows, &metadata, &options, sink, pool, error) &&
        (!job->write.await_turn || job->write.await_turn(job->write.turn_context, error));
    metadata_free(&metadata);
    return wanted ? destination->close_part(destination, sink, whole, error) && whole
                  : sink != NULL;
}

/* One row of tiles, which are encoded side by side. */
struct tile_row {
    struct tile_grid grid;
    struct job *job;
    struct view band;
    int64_t row;
    atomic_bool failed;
};

static void write_tile(void *context, int64_t column, int slot) {
    struct tile_row *tiles = context;
    struct job *job = tiles->job;
    const struct shape shape = part_shape(job);
    uint8_t *corner =
        tiles->band.data + tile_offset(tiles->grid.across, column) * pixel_bytes(shape.layout);
    struct row_source rows = resident_rows(shape, whole_view(shape, corner, tiles->band.pitch));
    const struct part part = part_at(&tiles->grid, column, tiles->row);
    struct pool *pool = tiles->grid.across.count < pool_threads(job->pool) ? job->pool : NULL;
    cuimg_error error;
    /* Every tile has the same warnings. */
    if (!tiles->failed &&
        !write_part(job, &part, &rows, pool, column == 0 ? &job->warnings : NULL, &error) &&
        !atomic_exchange(&tiles->failed, true))
        job->error = error;
}

static bool write_tiles(struct job *job, struct row_source *result) {
    const int64_t pitch = row_bytes(result->shape);
    struct tile_row tiles = {.grid = grid_of(job), .job = job};
    const struct tile_axis down = tiles.grid.down;
    struct view *band = &tiles.band;
    *band =
        whole_view(result->shape, allocate((size_t)down.size, (size_t)pitch, &job->error), pitch);
    band->rows = make_rows(0, 0);
    bool ok = band->data;
    for (; ok && tiles.row < down.count; tiles.row++) {
        const int64_t top = tile_offset(down, tiles.row), read_so_far = band->rows.end;
        memmove(band->data, view_row(band, top), (size_t)((read_so_far - top) * pitch));
        band->rows = make_rows(top, top + down.size);
        const struct view fresh = view_band(band, make_rows(read_so_far, band->rows.end));
        ok = result->read(result, &fresh, &job->error);
        if (ok)
            pool_for(job->pool, tiles.grid.across.count, write_tile, &tiles);
        ok = ok && !tiles.failed;
    }
    free(band->data);
    return ok;
}

bool write_page_parts(struct job *job, struct row_source *result) {
    if (chain_tiling(job->recipe->chain))
        return write_tiles(job, result);
    const struct tile_grid grid = grid_of(job);
    const struct part part = part_at(&grid, 0, 0);
    return write_part(job, &part, result, job->pool, &job->warnings, &job->error);
}
