#include "formats/tiff/slab.h"

#include "core/rows.h"

enum {
    PART_BYTES = 256 << 10,
    LARGEST_WHOLE_STRIP = 64 << 20,
    /* For the pieces, and again for the decoders. Beyond it, threads are left idle. */
    ORDINARY_BYTES = 192 << 20,
    PIECES_PER_THREAD = 2,
};

struct slab_worker {
    struct segment_decoder decoder;
    int64_t failed_piece; /* the first, if error has a status */
    cuimg_error error;
};

struct slab plan_slab(const struct isolated_page *page, const struct tiff_storage *storage,
                      struct pool *pool) {
    struct slab slab = {.page = page, .storage = storage, .pool = pool};
    const bool plain = storage->compression == COMPRESSION_NONE;
    const bool in_parts =
        decodes_in_parts(storage) && decoded_bytes(storage, storage->segment_height) >
                                         (plain ? 2 * PART_BYTES : LARGEST_WHOLE_STRIP);
    slab.in_order = in_parts && !plain;
    const int64_t part_bytes = slab.in_order ? band_bytes(pool) : PART_BYTES;
    slab.piece_height =
        in_parts ? min64(ceil_div(part_bytes, storage->line_bytes), storage->segment_height)
                 : storage->segment_height;
    slab.piece_bytes =
        round_up(decoded_bytes(storage, slab.piece_height) + SEGMENT_MARGIN, CACHE_LINE);

    /* Old-style JPEG can only be decoded from its start. */
    const int threads = storage->compression == COMPRESSION_OJPEG ? 1 : pool_threads(pool);
    const int64_t across = storage->across * storage->planes;
    const int64_t row_size = across * slab.piece_bytes;
    const int64_t wanted = max64(band_bytes(pool) / row_size,
                                 threads > 1 ? ceil_div(threads * PIECES_PER_THREAD, across) : 1);
    const int64_t most =
        min64(ORDINARY_BYTES / row_size, ceil_div(storage->height, slab.piece_height));
    slab.pieces_down = slab.in_order ? 1 : max64(min64(wanted, most), 1);
    const int64_t affordable = (int64_t)(ORDINARY_BYTES / (segment_decoder_bytes(storage) + 1));
    slab.worker_count =
        slab.in_order ? storage->planes
                      : (int)clamp64(min64(affordable, across * slab.pieces_down), 1, threads);
    return slab;
}

static int64_t pieces_across(const struct slab *slab) {
    return slab->storage->across * slab->storage->planes;
}

uint64_t slab_bytes(const struct slab *slab) {
    return (uint64_t)(slab->pieces_down * pieces_across(slab) * slab->piece_bytes) +
           (uint64_t)slab->worker_count * segment_decoder_bytes(slab->storage);
}

static int64_t segment_at(const struct tiff_storage *storage, int64_t y, int64_t column,
                          int64_t plane) {
    return (plane * storage->down + y / storage->segment_height) * storage->across + column;
}

static int64_t piece_count(const struct slab *slab) {
    return ceil_div(row_count(slab->rows), slab->piece_height) * pieces_across(slab);
}

static void decode_piece(const struct slab *slab, int64_t piece, struct slab_worker *worker) {
    const struct tiff_storage *storage = slab->storage;
    if (worker->error.status != CUIMG_OK && worker->failed_piece < piece)
        return;
    const int64_t y = slab->rows.first + piece / pieces_across(slab) * slab->piece_height;
    const int64_t place = piece % pieces_across(slab);
    const int64_t segment =
        segment_at(storage, y, place / storage->planes, place % storage->planes);
    const int64_t first = y % storage->segment_height;
    const int64_t end = min64(first + slab->piece_height, segment_rows(storage, segment));
    if (!is_absent(storage, segment) &&
        !decode_segment(&worker->decoder, segment, make_rows(first, end),
                        slab->pieces + piece * slab->piece_bytes, &worker->error))
        worker->failed_piece = piece;
}

static void decode_any_piece(void *context, int64_t piece, int slot) {
    const struct slab *slab = context;
    decode_piece(slab, piece, &slab->workers[slot]);
}

static void decode_own_pieces(void *context, int64_t worker, int slot) {
    const struct slab *slab = context;
    for (int64_t piece = worker; piece < piece_count(slab); piece += slab->worker_count)
        decode_piece(slab, piece, &slab->workers[worker]);
}

static bool allocate_slab(struct slab *slab, cuimg_error *error) {
    slab->workers = allocate_zeroed((size_t)slab->worker_count, sizeof *slab->workers, error);
    if (!slab->workers)
        return false;
    for (int i = 0; i < slab->worker_count; i++)
        slab->workers[i].decoder =
            (struct segment_decoder){.page = slab->page, .storage = slab->storage};
    slab->pieces = allocate((size_t)(slab->pieces_down * pieces_across(slab)),
                            (size_t)slab->piece_bytes, error);
    return slab->pieces;
}

bool slab_advance(struct slab *slab, cuimg_error *error) {
    const struct tiff_storage *storage = slab->storage;
    if (!slab->pieces && !allocate_slab(slab, error))
        return false;
    const int64_t first = slab->rows.end;
    int64_t end = min64(first + slab->pieces_down * slab->piece_height, storage->height);
    if (slab->piece_height < storage->segment_height)
        end = min64(end, round_up(first + 1, storage->segment_height));
    slab->rows = make_rows(first, end);
    if (slab->in_order || slab->worker_count < min64(pool_threads(slab->pool), piece_count(slab)))
        pool_for(slab->pool, slab->worker_count, decode_own_pieces, slab);
    else
        pool_for(slab->pool, piece_count(slab), decode_any_piece, slab);

    /* The message does not depend on which thread took which piece. */
    const struct slab_worker *failed = NULL;
    for (const struct slab_worker *worker = slab->workers;
         worker < slab->workers + slab->worker_count; worker++)
        if (worker->error.status != CUIMG_OK &&
            (!failed || worker->failed_piece < failed->failed_piece))
            failed = worker;
    if (failed)
        *error = failed->error;
    return !failed;
}

const uint8_t *slab_line(const struct slab *slab, int64_t y, int64_t column, int plane) {
    const struct tiff_storage *storage = slab->storage;
    if (storage->sparse && is_absent(storage, segment_at(storage, y, column, plane)))
        return NULL;
    const int64_t row = y - slab->rows.first;
    const int64_t piece =
        row / slab->piece_height * pieces_across(slab) + column * storage->planes + plane;
    return slab->pieces + piece * slab->piece_bytes +
           row % slab->piece_height / storage->block_height * storage->line_bytes;
}

void slab_free(struct slab *slab) {
    for (int i = 0; slab->workers && i < slab->worker_count; i++)
        segment_decoder_free(&slab->workers[i].decoder);
    free(slab->workers);
    free(slab->pieces);
}
