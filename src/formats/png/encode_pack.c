#include "formats/png/encode_pack.h"

#include "core/vectorise.h"

enum { GROUP_LITERALS = 4, FLUSH_ROOM = WORD_BITS - 8 };
_Static_assert(GROUP_LITERALS *LONGEST_CODEWORD <= FLUSH_ROOM, "literals must fit");
_Static_assert((int)MAX_MATCH_BITS <= FLUSH_ROOM, "a match must fit");

struct bit_writer {
    uint8_t *out;
    struct bit_string pending; /* less than a byte after a flush */
};

SPECIALISED void flush(struct bit_writer *writer) {
    const unsigned length = (unsigned)writer->pending.length;
    memcpy(writer->out, &writer->pending.bits, WORD_BYTES);
    writer->out += length / 8;
    writer->pending.bits >>= length & ~7U;
    writer->pending.length = (int)(length % 8);
}

SPECIALISED void put_bits(struct bit_writer *writer, uint64_t bits, int length) {
    append_bits(&writer->pending, bits, length);
    flush(writer);
}

SPECIALISED void append_pair(struct bit_string *string, const union pair_table *pairs,
                             const uint8_t *literals) {
    append_bits(string, pairs->bits[load_pair(literals)], pairs->lengths[load_pair(literals)]);
}

/* `pairs` may be NULL. */
SPECIALISED struct bit_string code_group(const struct codeword *code, const union pair_table *pairs,
                                         const uint8_t *literals) {
    struct bit_string string = {0, 0};
    for (int i = 0; i < GROUP_LITERALS; i += 2) {
        if (pairs) {
            append_pair(&string, pairs, literals + i);
        } else {
            append_codeword(&string, code[literals[i]]);
            append_codeword(&string, code[literals[i + 1]]);
        }
    }
    return string;
}

/* Less than a group. It is coded as the most that it can be and then cut short, since a branch on
 * the count could not be predicted. */
SPECIALISED struct bit_string code_rest(const struct codeword *code, const uint8_t *literals,
                                        uint32_t count) {
    struct bit_string string = {0, 0};
    uint32_t lengths = 0;
    for (int i = 1; i < GROUP_LITERALS; i++) {
        append_codeword(&string, code[*literals++]);
        lengths |= (uint32_t)string.length << 8 * i;
    }
    string.length = byte_of(lengths, (int)count);
    string.bits &= (UINT64_C(1) << string.length) - 1;
    return string;
}

SPECIALISED void put_literals(struct bit_writer *writer, const struct codeword *code,
                              const union pair_table *pairs, const uint8_t *literals,
                              uint32_t count) {
    const uint8_t *end = literals + (count & -(2 * GROUP_LITERALS));
    for (; literals < end; literals += 2 * GROUP_LITERALS) {
        const struct bit_string first = code_group(code, pairs, literals);
        const struct bit_string second = code_group(code, pairs, literals + GROUP_LITERALS);
        append_bits(&writer->pending, first.bits, first.length);
        if (__builtin_expect(writer->pending.length + second.length >= WORD_BITS, false))
            flush(writer);
        put_bits(writer, second.bits, second.length);
    }
    struct bit_string group = code_group(code, NULL, literals);
    const int taken = count & GROUP_LITERALS;
    put_bits(writer, group.bits & -(uint64_t)(taken / GROUP_LITERALS),
             group.length & -(taken / GROUP_LITERALS));
    const struct bit_string rest = code_rest(code, literals + taken, count % GROUP_LITERALS);
    put_bits(writer, rest.bits, rest.length);
}

SPECIALISED void put_sequences(struct bit_writer *writer, const struct parsed_chunk *parsed,
                               const struct symbol_codes *codes, const union pair_table *pairs) {
    const uint8_t *literals = parsed->literals;
    for (const struct sequence *sequence = parsed->sequences;; sequence++) {
        if (sequence->literal_count)
            put_literals(writer, codes->literal_length, pairs, literals, sequence->literal_count);
        literals += sequence->literal_count;
        if (sequence->length == 0)
            return;
        const struct bit_string match = match_bits(codes, sequence->length, sequence->distance);
        put_bits(writer, match.bits, match.length);
    }
}

VECTORISED __attribute__((nonnull)) static void pack_coded(bool is_last,
                                                           const struct parsed_chunk *parsed,
                                                           const struct block_plan *plan,
                                                           union pair_table *pairs, uint8_t *out) {
    struct bit_writer writer = {.out = out};
    for (int bit = 0; bit < plan->header_bits; bit += 32)
        put_bits(&writer, plan->header[bit / 32], smaller(plan->header_bits - bit, 32));
    if (parsed->literal_count >= MANY_LITERALS) {
        code_pairs(plan->codes.literal_length, pairs);
        put_sequences(&writer, parsed, &plan->codes, pairs);
    } else {
        put_sequences(&writer, parsed, &plan->codes, NULL);
    }
    append_codeword(&writer.pending, plan->codes.literal_length[END_OF_BLOCK]);
    flush(&writer);
    if (!is_last) {
        const uint32_t lengths = EMPTY_BLOCK_LENGTHS;
        put_bits(&writer, BLOCK_STORED, BLOCK_TYPE_BITS);
        memcpy(out + plan->size - EMPTY_BLOCK_BYTES, &lengths, EMPTY_BLOCK_BYTES);
    }
}

static void pack_stored(const struct chunk *chunk, uint8_t *out) {
    for (int start = 0; start < chunk->size; start += STORED_BLOCK_BYTES) {
        const uint64_t header = stored_header(chunk, start);
        const size_t size = (size_t)smaller(chunk->size - start, STORED_BLOCK_BYTES);
        memcpy(out, &header, STORED_HEADER_BYTES);
        memcpy(out + STORED_HEADER_BYTES, chunk->bytes + start, size);
        out += STORED_HEADER_BYTES + size;
    }
}

void pack_chunk(const struct chunk *chunk, const struct parsed_chunk *parsed,
                const struct block_plan *plan, union pair_table *pairs, uint8_t *out) {
    if (plan->is_stored)
        pack_stored(chunk, out);
    else
        pack_coded(is_last_chunk(chunk), parsed, plan, pairs, out);
}
