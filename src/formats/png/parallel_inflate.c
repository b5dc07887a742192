/* A piece's matches may reach into the window before it, which is not known yet. So it is inflated
 * twice, after two made-up windows: a byte that comes out the same is final, and any other spells
 * its place in the real window. A piece counts only once the stream before it has arrived exactly
 * at its start. Where a piece is of no use, one thread bridges the gap with the real window. */
#include "formats/png/parallel_inflate.h"

#include "formats/png/inflate.h"
#include "formats/png/stream_survey.h"
#include "kernels/png/deflate.h"

enum {
    PASSES = 2,
    BYTE_VALUES = 256,
    ROOM_FACTOR = 3, /* for a piece that is longer, or packed more tightly, than the average */
    MIN_SPACING = 64,
    RESOLVED_AT_ONCE = 32,
};

/* Every byte value and then the window, so that one lookup serves both kinds of byte. */
struct meanings {
    uint8_t of[BYTE_VALUES + DEFLATE_WINDOW];
};

struct pass {
    struct span_inflater span;
    enum span_outcome outcome;
    uint8_t *data;
    size_t size;
};

struct piece {
    struct pass passes[PASSES];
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
    int64_t next;                 /* the start that the stream has reached, or the bridge's goal */
    int64_t wave_first, wave_end; /* the starts of `pieces` */
    bool bridging, finished;
    uint32_t adler;
    struct meanings meanings;
    size_t window_size; /* of the real bytes, at the end of `meanings` */
    struct span_inflater bridge;
    uint8_t made_up[PASSES][DEFLATE_WINDOW];
    struct piece pieces[]; /* and then the passes' data */
};

static size_t pass_room(struct waves waves) {
    return ROOM_FACTOR * waves.piece_bytes;
}

size_t wave_bytes(struct waves waves) {
    return (size_t)waves.pieces * waves.piece_bytes + pass_room(waves);
}

uint64_t parallel_inflater_bytes(struct waves waves) {
    return sizeof(struct parallel_inflater) +
           (size_t)waves.pieces * (sizeof(struct piece) + PASSES * pass_room(waves));
}

/* The index into the meanings of a byte that the passes made as `first` and `second`. */
static size_t meaning_index(uint8_t first, uint8_t second) {
    return (size_t)(first ^ second) * BYTE_VALUES + first;
}

static void make_up_windows(struct parallel_inflater *inflater) {
    for (int i = 0; i < BYTE_VALUES; i++)
        inflater->meanings.of[i] = (uint8_t)i;
    for (int i = 0; i < DEFLATE_WINDOW; i++) {
        inflater->made_up[0][i] = (uint8_t)i;
        inflater->made_up[1][i] = (uint8_t)(i ^ (1 + i / BYTE_VALUES));
    }
}

struct parallel_inflater *parallel_inflater_open(const struct png_file *png, int64_t size,
                                                 struct waves waves, struct pool *pool) {
    /* Whole waves, so that the last keeps the threads as busy as the others. */
    const int64_t cells = round_up(ceil_div(size, (int64_t)waves.piece_bytes), waves.pieces);
    const int64_t spacing = max64(ceil_div((int64_t)png->stream_size, cells), MIN_SPACING);
    int64_t count = 0;
    struct block_start *starts = survey_stream(png, (size_t)spacing, pool, &count);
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
    make_up_windows(inflater);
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

static void run_pass(void *context, int64_t index, int slot) {
    struct parallel_inflater *inflater = context;
    const size_t room = pass_room(inflater->waves);
    const struct block_start *start = &inflater->starts[inflater->wave_first + index / PASSES];
    struct pass *pass = &inflater->pieces[index / PASSES].passes[index % PASSES];
    pass->data = (uint8_t *)&inflater->pieces[inflater->waves.pieces] + (size_t)index * room;
    span_prime(&pass->span, start,
               (struct bytes){inflater->made_up[index % PASSES], DEFLATE_WINDOW});
    pass->outcome = span_inflate(&pass->span, start_bit(start + 1), pass->data, room, &pass->size);
}

static void run_wave(struct parallel_inflater *inflater) {
    const int64_t count = min64(inflater->waves.pieces, inflater->start_count - inflater->next);
    inflater->wave_first = inflater->next;
    inflater->wave_end = inflater->next + count;
    pool_for(inflater->pool, PASSES * count, run_pass, inflater);
}

/* The piece's bytes from `first` on. Runs without a byte of the window are common. */
static void resolve(const struct piece *piece, size_t first, uint8_t *restrict to) {
    const uint8_t *one = piece->passes[0].data + first, *other = piece->passes[1].data + first;
    const size_t size = piece->passes[0].size - first;
    for (size_t i = 0; i < size;) {
        const bool whole = size - i >= RESOLVED_AT_ONCE;
        if (whole && memcmp(one + i, other + i, RESOLVED_AT_ONCE) == 0) {
            memcpy(to + i, one + i, RESOLVED_AT_ONCE);
            i += RESOLVED_AT_ONCE;
            continue;
        }
        for (const size_t end = whole ? i + RESOLVED_AT_ONCE : size; i < end; i++)
            to[i] = piece->meanings.of[meaning_index(one[i], other[i])];
    }
}

static void resolve_piece(void *context, int64_t index, int slot) {
    struct piece *piece = (struct piece *)context + index;
    resolve(piece, 0, piece->to);
    piece->adler = isal_adler32(1, piece->to, piece->passes[0].size);
}

/* Of two runs of bytes, the second `size` long. */
static uint32_t join_adlers(uint32_t first, uint32_t second, size_t size) {
    const uint64_t first_sum = (first & UINT16_MAX) + ADLER_MODULUS - 1;
    const uint64_t low = (first_sum + (second & UINT16_MAX)) % ADLER_MODULUS;
    const uint64_t high = ((first >> 16) + (second >> 16) + first_sum * size) % ADLER_MODULUS;
    return (uint32_t)(high << 16 | low);
}

static uint8_t *window_end(struct parallel_inflater *inflater) {
    return inflater->meanings.of + sizeof inflater->meanings;
}

/* Makes room at the window's end for the last of `size` new bytes, and returns for how many. */
static size_t slide_window(struct parallel_inflater *inflater, size_t size) {
    const size_t count = size < DEFLATE_WINDOW ? size : DEFLATE_WINDOW;
    uint8_t *window = inflater->meanings.of + BYTE_VALUES;
    memmove(window, window + count, DEFLATE_WINDOW - count);
    inflater->window_size = (size_t)min64((int64_t)(inflater->window_size + count), DEFLATE_WINDOW);
    return count;
}

/* Until the real window is full, a piece must not draw on it, since the made-up ones would hide a
 * match from before the stream. */
static bool is_usable(const struct parallel_inflater *inflater, const struct piece *piece) {
    const struct pass *one = &piece->passes[0], *other = &piece->passes[1];
    if ((one->outcome != SPAN_ARRIVED && one->outcome != SPAN_FINISHED) ||
        other->outcome != one->outcome || other->size != one->size)
        return false;
    return inflater->window_size == DEFLATE_WINDOW ||
           memcmp(one->data, other->data, (size_t)min64((int64_t)one->size, DEFLATE_WINDOW)) == 0;
}

static bool finish(struct parallel_inflater *inflater, const struct span_inflater *last) {
    inflater->finished =
        is_wrapped_soundly(inflater->png, span_final_offset(last), inflater->adler);
    return inflater->finished;
}

/* Only the windows are resolved one after another. */
static bool take_pieces(struct parallel_inflater *inflater, uint8_t *to, size_t *made) {
    struct piece *const first = &inflater->pieces[inflater->next - inflater->wave_first];
    const struct pass *last = NULL;
    int64_t count = 0;
    for (*made = 0; !last && inflater->next < inflater->wave_end; inflater->next++, count++) {
        struct piece *piece = &first[count];
        const size_t size = piece->passes[0].size;
        if (!is_usable(inflater, piece) || size > wave_bytes(inflater->waves) - *made)
            break;
        piece->meanings = inflater->meanings;
        piece->to = to + *made;
        *made += size;
        const size_t tail = slide_window(inflater, size);
        resolve(piece, size - tail, window_end(inflater) - tail);
        last = piece->passes[0].outcome == SPAN_FINISHED ? &piece->passes[0] : NULL;
    }
    pool_for(inflater->pool, count, resolve_piece, first);
    for (int64_t i = 0; i < count; i++)
        inflater->adler = join_adlers(inflater->adler, first[i].adler, first[i].passes[0].size);
    return !last || finish(inflater, &last->span);
}

static bool extend_bridge(struct parallel_inflater *inflater, uint8_t *to, size_t *made) {
    const enum span_outcome outcome =
        span_inflate(&inflater->bridge, start_bit(&inflater->starts[inflater->next]), to,
                     wave_bytes(inflater->waves), made);
    inflater->adler = isal_adler32(inflater->adler, to, *made);
    const size_t tail = slide_window(inflater, *made);
    memcpy(window_end(inflater) - tail, to + *made - tail, tail);
    inflater->bridging = outcome != SPAN_ARRIVED;
    if (outcome == SPAN_MISSED)
        return inflater->next++ < inflater->start_count;
    return outcome == SPAN_FINISHED ? finish(inflater, &inflater->bridge) : outcome != SPAN_DAMAGED;
}

bool parallel_inflate(struct parallel_inflater *inflater, uint8_t *to, size_t *made) {
    if (inflater->bridging)
        return extend_bridge(inflater, to, made);
    if (inflater->next == inflater->start_count)
        return false;
    if (inflater->next >= inflater->wave_end)
        run_wave(inflater);
    if (is_usable(inflater, &inflater->pieces[inflater->next - inflater->wave_first]))
        return take_pieces(inflater, to, made);
    span_prime(&inflater->bridge, &inflater->starts[inflater->next++],
               (struct bytes){window_end(inflater) - inflater->window_size, inflater->window_size});
    return extend_bridge(inflater, to, made);
}
