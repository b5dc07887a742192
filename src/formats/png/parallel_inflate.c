/* A piece's matches may reach into the window before it, which is not known yet. So it is inflated
 * into markers, which are resolved later. A piece counts only once the stream before it has arrived
 * exactly at its start. Until then, the piece that has come that far goes on, on one thread. */
#include "formats/png/parallel_inflate.h"

#include <isa-l/igzip_lib.h>

#include "formats/png/inflate.h"
#include "formats/png/inflate_span.h"
#include "formats/png/piece_starts.h"

enum {
    ROOM_FACTOR = 3, /* for a piece that is longer, or packed more tightly, than the average */
    MIN_SPACING = 64,
};

/* The byte that each marker stands for: every byte value, and then the window. */
struct meanings {
    uint8_t of[BYTE_VALUES + DEFLATE_WINDOW];
};

struct piece {
    struct span_inflater span;
    enum span_outcome outcome;
    struct markers markers;
    struct meanings meanings;
    uint8_t *to;
    uint32_t adler;
};

struct parallel_inflater {
    const struct png_file *png;
    struct pool *pool;
    struct waves waves;
    struct block_start *starts;
    int64_t start_count;
    int64_t next;                 /* the first start that the stream has not passed */
    int64_t wave_first, wave_end; /* the starts of `pieces` */
    struct piece *overrun;        /* the piece that goes on, unless the stream is at that start */
    bool finished;
    uint32_t adler;
    size_t total; /* of the bytes made */
    struct meanings meanings;
    struct piece pieces[]; /* and then their markers */
};

static size_t piece_room(struct waves waves) {
    return ROOM_FACTOR * waves.piece_bytes + SPAN_SLACK;
}

size_t wave_bytes(struct waves waves) {
    return (size_t)waves.pieces * waves.piece_bytes + piece_room(waves);
}

uint64_t parallel_inflater_bytes(struct waves waves) {
    return sizeof(struct parallel_inflater) +
           (size_t)waves.pieces * (sizeof(struct piece) + piece_room(waves) * sizeof(uint16_t));
}

struct parallel_inflater *parallel_inflater_open(const struct png_file *png, int64_t size,
                                                 struct waves waves, struct pool *pool) {
    /* Whole waves, so that the last keeps the threads as busy as the others. */
    const int64_t cells = round_up(ceil_div(size, (int64_t)waves.piece_bytes), waves.pieces);
    const int64_t spacing = max64(ceil_div((int64_t)png->stream_size, cells), MIN_SPACING);
    int64_t count = 0;
    struct block_start *starts = find_piece_starts(png, (size_t)spacing, pool, &count);
    /* With fewer starts, most pieces would outgrow their room. */
    struct parallel_inflater *inflater =
        starts && 2 * count >= cells
            ? allocate(1, parallel_inflater_bytes(waves), &(cuimg_error){0})
            : NULL;
    if (!inflater) {
        free(starts);
        return NULL;
    }
    *inflater = (struct parallel_inflater){.png = png,
                                           .pool = pool,
                                           .waves = waves,
                                           .starts = starts,
                                           .start_count = count,
                                           .adler = 1};
    for (int i = 0; i < BYTE_VALUES; i++)
        inflater->meanings.of[i] = (uint8_t)i;
    return inflater;
}

void parallel_inflater_close(struct parallel_inflater *inflater) {
    if (inflater)
        free(inflater->starts);
    free(inflater);
}

bool parallel_inflater_is_finished(const struct parallel_inflater *inflater) {
    return inflater->finished;
}

static void inflate_piece(void *context, int64_t index, int slot) {
    struct parallel_inflater *inflater = context;
    const size_t room = piece_room(inflater->waves);
    const struct block_start *start = &inflater->starts[inflater->wave_first + index];
    struct piece *piece = &inflater->pieces[index];
    uint16_t *const all_markers = (uint16_t *)&inflater->pieces[inflater->waves.pieces];
    piece->markers = (struct markers){.data = all_markers + (size_t)index * room, .room = room};
    span_start(&piece->span, start);
    piece->outcome = span_inflate(&piece->span, start_bit(start + 1), &piece->markers);
}

static void inflate_wave(struct parallel_inflater *inflater) {
    const int64_t count = min64(inflater->waves.pieces, inflater->start_count - inflater->next);
    inflater->wave_first = inflater->next;
    inflater->wave_end = inflater->next + count;
    pool_for(inflater->pool, count, inflate_piece, inflater);
}

static void resolve_markers(uint8_t *restrict to, const uint16_t *restrict markers, size_t size,
                            const struct meanings *meanings) {
    UNROLLED
    for (size_t i = 0; i < size; i++)
        to[i] = meanings->of[markers[i]];
}

static void resolve_piece(void *context, int64_t index, int slot) {
    struct piece *piece = (struct piece *)context + index;
    resolve_markers(piece->to, piece->markers.data, piece->markers.size, &piece->meanings);
    piece->adler = isal_adler32(1, piece->to, piece->markers.size);
}

/* Of two runs of bytes, the second `size` long. */
static uint32_t join_adlers(uint32_t first, uint32_t second, size_t size) {
    const uint64_t first_sum = (first & UINT16_MAX) + ADLER_MODULUS - 1;
    const uint64_t low = (first_sum + (second & UINT16_MAX)) % ADLER_MODULUS;
    const uint64_t high = ((first >> 16) + (second >> 16) + first_sum * size) % ADLER_MODULUS;
    return (uint32_t)(high << 16 | low);
}

/* Gives the piece its window, and resolves only what the next one needs. */
static void pass_window(struct parallel_inflater *inflater, struct piece *piece) {
    const size_t size = piece->markers.size, tail = size < DEFLATE_WINDOW ? size : DEFLATE_WINDOW;
    uint8_t *window = inflater->meanings.of + BYTE_VALUES;
    piece->meanings = inflater->meanings;
    memmove(window, window + tail, DEFLATE_WINDOW - tail);
    resolve_markers(window + DEFLATE_WINDOW - tail, piece->markers.data + size - tail, tail,
                    &piece->meanings);
    inflater->total += size;
}

/* Returns whether the piece has arrived at a start. Those that it has passed were wrong guesses. */
static bool find_next_start(struct parallel_inflater *inflater, const struct piece *piece) {
    const uint64_t bit = span_bit(&piece->span);
    while (inflater->next < inflater->start_count &&
           start_bit(&inflater->starts[inflater->next]) < bit)
        inflater->next++;
    return piece->outcome == SPAN_AT_GOAL && start_bit(&inflater->starts[inflater->next]) == bit;
}

/* From `first` on, for as long as each leads to the next. */
static bool take_pieces(struct parallel_inflater *inflater, struct piece *first, uint8_t *to,
                        size_t *made) {
    struct piece *piece = first;
    for (*made = 0;; piece++) {
        if (piece->outcome == SPAN_DAMAGED || piece->markers.reach > inflater->total)
            return false;
        piece->to = to + *made;
        *made += piece->markers.size;
        pass_window(inflater, piece);
        inflater->overrun = find_next_start(inflater, piece) ? NULL : piece;
        if (inflater->overrun || inflater->next >= inflater->wave_end ||
            inflater->next - inflater->wave_first != piece + 1 - inflater->pieces ||
            piece[1].markers.size > wave_bytes(inflater->waves) - *made)
            break;
        inflater->next++;
    }
    pool_for(inflater->pool, piece + 1 - first, resolve_piece, first);
    for (const struct piece *taken = first; taken <= piece; taken++)
        inflater->adler = join_adlers(inflater->adler, taken->adler, taken->markers.size);
    if (piece->outcome != SPAN_FINISHED)
        return span_bit(&piece->span) < 8 * (uint64_t)inflater->png->stream_size;
    inflater->finished =
        has_valid_zlib_wrapper(inflater->png, (span_bit(&piece->span) + 7) / 8, inflater->adler);
    return inflater->finished;
}

bool parallel_inflate(struct parallel_inflater *inflater, uint8_t *to, size_t *made) {
    struct piece *piece = inflater->overrun;
    if (piece) {
        piece->outcome = span_inflate(&piece->span, start_bit(&inflater->starts[inflater->next]),
                                      &piece->markers);
    } else {
        if (inflater->next >= inflater->wave_end)
            inflate_wave(inflater);
        piece = &inflater->pieces[inflater->next++ - inflater->wave_first];
    }
    return take_pieces(inflater, piece, to, made);
}
