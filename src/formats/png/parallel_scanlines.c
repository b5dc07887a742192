#include "formats/png/parallel_scanlines.h"

#include <stdatomic.h>
#include <string.h>

#include "formats/png/unfilter.h"

enum {
    MIN_THREADS = 4, /* since it is more work, and the serial decoder uses two */
    MAX_PIECES = 32,
    MIN_PIECES = 4,
    MIN_PIECE_BYTES = 192 << 10, /* a few of zlib's blocks */
    MAX_PIECE_BYTES = 1 << 20,
};

/* The extra work pays only on idle threads, so one file at a time may have them. */
static atomic_flag taken = ATOMIC_FLAG_INIT;

struct parallel_scanlines {
    const struct png_file *png;
    struct pool *pool;
    struct parallel_inflater *inflater;
    struct view block;
    int64_t filled;   /* bytes from the block's start, which may end within a later scanline */
    uint8_t memory[]; /* the scanline above the block, then the block */
};

struct waves plan_waves(const struct png_file *png, const struct pool *pool) {
    const int64_t size = png->height * scanline_bytes(png);
    const int64_t pieces = min64(min64(pool_threads(pool), MAX_PIECES), size / MIN_PIECE_BYTES);
    if (png->interlaced || pool_threads(pool) < MIN_THREADS || pieces < MIN_PIECES)
        return (struct waves){0};
    return (struct waves){(int)pieces, (size_t)min64(ceil_div(size, pieces), MAX_PIECE_BYTES)};
}

static size_t own_bytes(const struct png_file *png, struct waves waves) {
    return sizeof(struct parallel_scanlines) + 2 * (size_t)scanline_bytes(png) + wave_bytes(waves);
}

uint64_t parallel_scanlines_bytes(const struct png_file *png, struct waves waves) {
    return waves.pieces > 0 ? own_bytes(png, waves) + parallel_inflater_bytes(waves) : 0;
}

struct parallel_scanlines *parallel_scanlines_open(const struct png_file *png, struct waves waves,
                                                   struct pool *pool) {
    if (waves.pieces == 0 || atomic_flag_test_and_set(&taken))
        return NULL;
    const int64_t pitch = scanline_bytes(png);
    struct parallel_inflater *inflater =
        parallel_inflater_open(png, png->height * pitch, waves, pool);
    struct parallel_scanlines *scanlines =
        inflater ? allocate(1, own_bytes(png, waves), &(cuimg_error){0}) : NULL;
    if (!scanlines) {
        parallel_inflater_close(inflater);
        atomic_flag_clear(&taken);
        return NULL;
    }
    *scanlines = (struct parallel_scanlines){
        .png = png,
        .pool = pool,
        .inflater = inflater,
        .block = {scanlines->memory + pitch, pitch, pitch, png->height, {0, 0}}};
    memset(scanlines->memory, 0, (size_t)pitch);
    return scanlines;
}

void parallel_scanlines_close(struct parallel_scanlines *scanlines) {
    if (!scanlines)
        return;
    parallel_inflater_close(scanlines->inflater);
    free(scanlines);
    atomic_flag_clear(&taken);
}

bool parallel_scanlines_next(struct parallel_scanlines *scanlines, struct view *block) {
    struct view *own = &scanlines->block;
    const int64_t pitch = own->pitch, first = own->rows.end, left = own->height - first;
    const int64_t used = row_count(own->rows) * pitch;
    scanlines->filled -= used;
    memmove(scanlines->memory, scanlines->memory + used, (size_t)(pitch + scanlines->filled));
    int64_t count = 0;
    while (count == 0) {
        size_t made;
        if (!parallel_inflate(scanlines->inflater, own->data + scanlines->filled, &made))
            return false;
        scanlines->filled += (int64_t)made;
        const bool finished = parallel_inflater_is_finished(scanlines->inflater);
        if (scanlines->filled > left * pitch || (finished && scanlines->filled < left * pitch))
            return false;
        count = finished ? left : min64(scanlines->filled / pitch, left - 1);
    }
    own->rows = make_rows(first, first + count);
    *block = *own;
    return unfilter_scanlines(own, filter_step(scanlines->png), scanlines->pool, &(cuimg_error){0});
}
