#include "formats/png/encode_pack.h"

#include "core/vectorise.h"

enum { LITERALS_PER_FLUSH = 4, FLUSH_ROOM = WORD_BITS - 8 };
_Static_assert(LITERALS_PER_FLUSH *LONGEST_CODEWORD <= FLUSH_ROOM, "literals must fit");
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

SPECIALISED void put_literals(struct bit_writer *writer, const struct codeword *code,
                              const uint8_t *literals, uint32_t count) {
    for (; count >= LITERALS_PER_FLUSH; count -= LITERALS_PER_FLUSH) {
        for (int i = 0; i < LITERALS_PER_FLUSH; i++)
            append_codeword(&writer->pending, code[*literals++]);
        flush(writer);
    }
    /* The rest is appended as a whole group and then cut short, which spares a wild branch. */
    int lengths[LITERALS_PER_FLUSH] = {writer->pending.length};
    for (int i = 1; i < LITERALS_PER_FLUSH; i++) {
        append_codeword(&writer->pending, code[*literals++]);
        lengths[i] = writer->pending.length;
    }
    writer->pending.length = lengths[count];
    writer->pending.bits &= (UINT64_C(1) << lengths[count]) - 1;
    flush(writer);
}

VECTORISED static void pack_coded(bool is_last, const struct parsed_chunk *parsed,
                                  const struct block_plan *plan, uint8_t *out) {
    struct bit_writer writer = {.out = out};
    for (int bit = 0; bit < plan->header_bits; bit += 32)
        put_bits(&writer, plan->header[bit / 32], smaller(plan->header_bits - bit, 32));
    const uint8_t *literals = parsed->literals;
    for (const struct sequence *sequence = parsed->sequences;; sequence++) {
        put_literals(&writer, plan->codes.literal_length, literals, sequence->literal_count);
        literals += sequence->literal_count;
        if (sequence->length == 0)
            break;
        const struct bit_string match =
            match_bits(&plan->codes, sequence->length, sequence->distance);
        put_bits(&writer, match.bits, match.length);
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
                const struct block_plan *plan, uint8_t *out) {
    if (plan->is_stored)
        pack_stored(chunk, out);
    else
        pack_coded(is_last_chunk(chunk), parsed, plan, out);
}
