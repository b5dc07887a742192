#include "formats/png/piece_starts.h"

#include <stdatomic.h>

#include "formats/png/block_header.h"

enum { NO_START = -1 };

struct search {
    const struct block_start *cells; /* evenly spaced, and then the end of the stream */
    struct block_start *starts;      /* the first in each cell */
    atomic_bool damaged;
};

static void move_to(struct stream_cursor *cursor, size_t offset) {
    while (cursor_take(cursor, offset).size > 0) {
    }
}

/* A header that lies across two chunks is missed, which only makes a piece longer. */
static struct block_start find_start(struct stream_cursor cursor, size_t end) {
    for (;;) {
        struct stream_cursor before = cursor;
        const struct bytes data = cursor_take(&cursor, end);
        if (data.size == 0)
            return (struct block_start){.bit = NO_START};
        const int64_t bit = find_block_header(data);
        if (bit >= 0) {
            move_to(&before, before.offset + (size_t)bit / 8);
            return (struct block_start){before, (int)(bit % 8)};
        }
    }
}

/* Those at the front of `chunks`, until only `left` bytes remain. */
static bool check_crcs(struct bytes chunks, size_t left) {
    struct png_chunk chunk;
    cuimg_error unused;
    while (chunks.size > left)
        if (!take_chunk(&chunks, &chunk, &unused) || !check_chunk_crc(&chunk, &unused))
            return false;
    return true;
}

static void search_cell(void *context, int64_t index, int slot) {
    struct search *search = context;
    const struct block_start *cell = &search->cells[index], *next = cell + 1;
    if (!check_crcs(cell->cursor.chunks, next->cursor.chunks.size))
        search->damaged = true;
    if (index > 0)
        search->starts[index] = find_start(cell->cursor, next->cursor.offset);
}

/* Where the first block is stored or fixed, the others seldom differ, and none would be found. */
static bool is_dynamic(struct stream_cursor block) {
    const struct bytes first = cursor_take(&block, block.offset + 1);
    return first.size > 0 && (*first.data >> 1 & 3) == BLOCK_DYNAMIC;
}

struct block_start *find_piece_starts(const struct png_file *png, size_t spacing, struct pool *pool,
                                      int64_t *count) {
    const struct stream_cursor origin = {0, {png->pixel_chunks.data, 0}, png->pixel_chunks};
    struct block_start first = {.cursor = origin};
    move_to(&first.cursor, ZLIB_HEADER_BYTES);
    if (!is_dynamic(first.cursor))
        return NULL;
    const int64_t cell_count = ceil_div((int64_t)png->stream_size, (int64_t)spacing);
    struct block_start *starts =
        allocate(2 * ((size_t)cell_count + 1), sizeof *starts, &(cuimg_error){0});
    if (!starts)
        return NULL;
    struct block_start *cells = starts + cell_count + 1;
    cells[0] = (struct block_start){.cursor = origin};
    for (int64_t i = 1; i < cell_count; i++) {
        cells[i] = cells[i - 1];
        move_to(&cells[i].cursor, (size_t)i * spacing);
    }
    cells[cell_count] = (struct block_start){.cursor.offset = png->stream_size};
    struct search search = {.cells = cells, .starts = starts};
    pool_for(pool, cell_count, search_cell, &search);
    if (search.damaged) {
        free(starts);
        return NULL;
    }
    starts[0] = first;
    *count = 1;
    for (int64_t i = 1; i < cell_count; i++)
        if (starts[i].bit != NO_START)
            starts[(*count)++] = starts[i];
    starts[*count] = cells[cell_count];
    return starts;
}
