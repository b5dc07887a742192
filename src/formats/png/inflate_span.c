#include "formats/png/inflate_span.h"

#include "core/vectorise.h"
#include "kernels/common/arithmetic.h"

enum {
    STEP_BYTES = 32, /* more than one step can read */
    SHORT_MATCH = 16,
};

void span_start(struct span_inflater *span, const struct block_start *start) {
    span->input = start->cursor;
    span->staged_size = 0;
    span->bit = start->bit;
    span->place = BETWEEN_BLOCKS;
    span->is_last_block = false;
}

uint64_t span_bit(const struct span_inflater *span) {
    return 8 * (span->input.offset - (uint64_t)span->staged_size) + (uint64_t)span->bit;
}

/* Makes sure of a header's worth, or of all that is left. False past the end of the stream. */
static bool stage_input(struct span_inflater *span) {
    const int64_t used = span->bit / 8, left = span->staged_size - used;
    if (left < 0 || left >= MAX_HEADER_BYTES)
        return left >= 0;
    memmove(span->staged, span->staged + used, (size_t)left);
    span->bit %= 8;
    span->staged_size = left;
    const size_t end = span->input.offset + (size_t)(STAGED_BYTES - left);
    for (struct bytes data; (data = cursor_take(&span->input, end)).size > 0;) {
        memcpy(span->staged + span->staged_size, data.data, data.size);
        span->staged_size += (int64_t)data.size;
    }
    memset(span->staged + span->staged_size, 0, STAGE_PADDING);
    return true;
}

static enum span_place begin_stored_block(struct span_inflater *span) {
    span->bit = round_up(span->bit + BLOCK_KIND_BITS, 8);
    const uint64_t fields = bits_at(span->staged, span->bit);
    span->bit += 32;
    span->stored_left = (uint16_t)fields;
    return (uint16_t)(fields ^ fields >> 16) == UINT16_MAX ? IN_STORED_BLOCK : AT_DAMAGE;
}

static enum span_place begin_block(struct span_inflater *span) {
    const uint64_t bits = bits_at(span->staged, span->bit);
    const struct bytes staged = {span->staged, (size_t)span->staged_size + STAGE_PADDING};
    struct block_codes codes;
    span->is_last_block = bits & 1;
    switch (bits >> 1 & 3) {
    case BLOCK_STORED:
        return begin_stored_block(span);
    case BLOCK_FIXED:
        fixed_codes(&codes);
        span->bit += BLOCK_KIND_BITS;
        break;
    case BLOCK_DYNAMIC:
        span->bit = read_dynamic_codes(&codes, staged, span->bit);
        if (span->bit < 0)
            return AT_DAMAGE;
        break;
    default:
        return AT_DAMAGE;
    }
    build_code_tables(&span->tables, &codes);
    return IN_CODED_BLOCK;
}

static enum span_place copy_stored(struct span_inflater *span, struct markers *markers) {
    const int64_t available = span->staged_size - span->bit / 8;
    const int64_t count =
        min64(min64(span->stored_left, available), (int64_t)(markers->room - markers->size));
    const uint8_t *restrict from = span->staged + span->bit / 8;
    uint16_t *restrict to = markers->data + markers->size;
    for (int64_t i = 0; i < count; i++)
        to[i] = from[i];
    markers->size += (size_t)count;
    span->bit += 8 * count;
    span->stored_left -= count;
    return span->stored_left == 0 ? BETWEEN_BLOCKS : count > 0 ? IN_STORED_BLOCK : AT_DAMAGE;
}

struct bit_buffer {
    const uint8_t *next;
    uint64_t bits;
    unsigned count;
};

/* To at least 56 bits, which is more than a step takes. */
SPECIALISED void refill(struct bit_buffer *buffer) {
    buffer->bits |= bits_at(buffer->next, 0) << buffer->count;
    buffer->next += 7 - buffer->count / 8;
    buffer->count |= 56;
}

SPECIALISED int64_t peek_bits(const struct bit_buffer *buffer, unsigned count) {
    return (int64_t)(buffer->bits & ((1ULL << count) - 1));
}

SPECIALISED void drop_bits(struct bit_buffer *buffer, unsigned count) {
    buffer->bits >>= count;
    buffer->count -= count;
}

SPECIALISED int64_t peek_distance(const struct bit_buffer *buffer, struct distance_entry entry) {
    return entry.base + (peek_bits(buffer, entry.bits) >> entry.code_bits);
}

static void copy_match(struct markers *markers, uint16_t *to, int64_t length, int64_t distance) {
    const int64_t reach = distance - (to - markers->data), outside = clamp64(reach, 0, length);
    markers->reach = (size_t)max64((int64_t)markers->reach, reach);
    for (int64_t i = 0; i < outside; i++)
        to[i] = (uint16_t)(BYTE_VALUES + DEFLATE_WINDOW - reach + i);
    /* What a match has repeated can be copied as a whole, so the distance doubles. */
    for (int64_t done = outside; done < length; done += distance, distance *= 2)
        memcpy(to + done, to + done - distance,
               (size_t)min64(distance, length - done) * sizeof *to);
}

/* The rest of any step whose entry has this length. Returns how many markers it has made. */
SPECIALISED int64_t finish_step(struct span_inflater *span, struct bit_buffer *buffer,
                                int64_t length, struct markers *markers, uint16_t *to) {
    const struct code_tables *tables = &span->tables;
    if (length == NOT_IN_TABLE) {
        const struct coded_symbol code = decode_symbol(&tables->literal_code, buffer->bits);
        drop_bits(buffer, code.bits);
        if (code.symbol < END_OF_BLOCK) {
            *to = (uint16_t)code.symbol;
            return 1;
        }
        if (code.symbol == END_OF_BLOCK || code.symbol >= LITERAL_LENGTH_SYMBOLS) {
            span->place = code.symbol == END_OF_BLOCK ? BETWEEN_BLOCKS : AT_DAMAGE;
            return 0;
        }
        const int extra_bits = length_extra_bits(code.symbol - FIRST_LENGTH_SYMBOL);
        length = length_base(code.symbol - FIRST_LENGTH_SYMBOL) + peek_bits(buffer, extra_bits);
        drop_bits(buffer, extra_bits);
    }
    if (length == 0)
        return 0;
    struct distance_entry entry = tables->distances[peek_bits(buffer, DISTANCE_TABLE_BITS)];
    if (entry.base == 0)
        entry = distance_entry(decode_symbol(&tables->distance_code, buffer->bits));
    if (entry.base == 0) {
        span->place = AT_DAMAGE;
        return 0;
    }
    copy_match(markers, to, length, peek_distance(buffer, entry));
    drop_bits(buffer, entry.bits);
    return length;
}

/* Takes at least one step, and stops with the block, the staged input or the room. In a photograph
 * no branch could foresee whether a match comes next. So unless they are few, every step copies
 * one, and a step that had none takes neither its bits nor its markers. */
VECTORISED static void decode_tokens(struct span_inflater *span, struct markers *markers) {
    const struct code_tables *tables = &span->tables;
    const uint8_t *const input_end = span->staged + max64(span->staged_size - STEP_BYTES, 0);
    uint16_t *const first = markers->data, *const full = first + markers->room - SPAN_SLACK;
    uint16_t *to = first + markers->size;
    const int64_t least_copied = tables->has_few_matches;
    struct bit_buffer buffer = {.next = span->staged + span->bit / 8};
    refill(&buffer);
    drop_bits(&buffer, span->bit % 8);
    do {
        const struct token_entry entry = tables->tokens[peek_bits(&buffer, TOKEN_TABLE_BITS)];
        const int64_t length = entry.length;
        refill(&buffer);
        drop_bits(&buffer, entry.bits);
        memcpy(to, entry.literals, sizeof entry.literals);
        to += entry.literal_count;
        if (length < least_copied)
            continue;
        const struct distance_entry far =
            tables->distances[peek_bits(&buffer, DISTANCE_TABLE_BITS)];
        const int64_t distance = peek_distance(&buffer, far);
        if (__builtin_expect(
                length <= SHORT_MATCH && distance >= SHORT_MATCH && distance <= to - first, true)) {
            memcpy(to, to - distance, SHORT_MATCH * sizeof *to);
            drop_bits(&buffer, far.bits & -(length > 0));
            to += length;
            continue;
        }
        to += finish_step(span, &buffer, length, markers, to);
        refill(&buffer);
        if (span->place != IN_CODED_BLOCK)
            break;
    } while (to < full && buffer.next < input_end);
    span->bit = 8 * (buffer.next - span->staged) - buffer.count;
    markers->size = (size_t)(to - first);
}

enum span_outcome span_inflate(struct span_inflater *span, uint64_t goal_bit,
                               struct markers *markers) {
    markers->size = markers->reach = 0;
    while (span->place != AT_DAMAGE && stage_input(span)) {
        if (span->place == BETWEEN_BLOCKS && span->is_last_block)
            return SPAN_FINISHED;
        if (span->place == BETWEEN_BLOCKS && span_bit(span) >= goal_bit)
            return SPAN_AT_GOAL;
        if (markers->size + SPAN_SLACK >= markers->room)
            return SPAN_FULL;
        if (span->place == BETWEEN_BLOCKS)
            span->place = begin_block(span);
        else if (span->place == IN_STORED_BLOCK)
            span->place = copy_stored(span, markers);
        else
            decode_tokens(span, markers);
    }
    return SPAN_DAMAGED;
}
