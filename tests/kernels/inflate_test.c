/* The inflate kernel on streams made by hand, and on damaged ones. zlib is the judge. */
#include <string.h>
#include <zlib.h>

#include "tests/kernels/fixture.h"
#include "tests/kernels/inflate_judge.h"

enum { END = 256, LENGTH_3 = 257, LENGTH_227 = 284, LENGTH_258 = 285, DISTANCE_24577 = 29 };
enum { STORED, FIXED, DYNAMIC, RESERVED };

struct code {
    int symbols;
    uint8_t lengths[288];
};

static struct writer {
    uint8_t bytes[1 << 17];
    size_t bits;
    struct code literals, distances;
} out;

static void restart(void) {
    memset(&out, 0, sizeof out);
}

static void put_bits(unsigned value, int count) {
    for (int i = 0; i < count; i++, out.bits++)
        out.bytes[out.bits / 8] |= (uint8_t)((value >> i & 1) << out.bits % 8);
}

/* RFC 1951, 3.2.2: codes are given out by length, then by symbol, and sent from the top bit. */
static void put_symbol(const struct code *code, int symbol) {
    const int length = code->lengths[symbol];
    unsigned value = 0;
    for (int other = 0; other < code->symbols; other++) {
        const int its = code->lengths[other];
        if (its > 0 && (its < length || (its == length && other < symbol)))
            value += 1U << (length - its);
    }
    for (int i = length - 1; i >= 0; i--)
        put_bits(value >> i & 1, 1);
}

static void put_literal(int symbol) {
    put_symbol(&out.literals, symbol);
}

static void begin_block(bool last, unsigned type) {
    put_bits(last, 1);
    put_bits(type, 2);
}

static void begin_fixed(bool last) {
    begin_block(last, FIXED);
    out.literals.symbols = 288;
    memset(out.literals.lengths, 8, 288);
    memset(out.literals.lengths + 144, 9, 112);
    memset(out.literals.lengths + 256, 7, 24);
    out.distances.symbols = 32;
    memset(out.distances.lengths, 5, 32);
}

static void put_stored(bool last, unsigned count, unsigned complement) {
    begin_block(last, STORED);
    out.bits = (out.bits + 7) / 8 * 8;
    put_bits(count, 16);
    put_bits(complement, 16);
    uint64_t seed = count;
    random_fill(&seed, out.bytes + out.bits / 8, count);
    out.bits += (size_t)8 * count;
}

static void put_precode(const struct code *precode, int literals, int distances) {
    static const int order[] = {16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15};
    begin_block(true, DYNAMIC);
    put_bits((unsigned)literals - 257, 5);
    put_bits((unsigned)distances - 1, 5);
    put_bits(19 - 4, 4);
    for (int i = 0; i < 19; i++)
        put_bits(precode->lengths[order[i]], 3);
}

static const struct code PLAIN_PRECODE = {19, {4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4}};

static void begin_dynamic(struct code literals, struct code distances) {
    out.literals = literals;
    out.distances = distances;
    put_precode(&PLAIN_PRECODE, literals.symbols, distances.symbols);
    for (int i = 0; i < literals.symbols; i++)
        put_symbol(&PLAIN_PRECODE, literals.lengths[i]);
    for (int i = 0; i < distances.symbols; i++)
        put_symbol(&PLAIN_PRECODE, distances.lengths[i]);
}

static enum verdict judge(int extra) {
    return judge_deflate((struct bytes){out.bytes, (out.bits + 7) / 8}, extra);
}

static enum verdict end_and_judge(void) {
    put_literal(END);
    const enum verdict verdict = judge(0);
    restart();
    return verdict;
}

static void put_far_match(unsigned distance) {
    put_literal(LENGTH_258);
    put_symbol(&out.distances, DISTANCE_24577);
    put_bits(distance - 24577, 13);
}

static void longest_match_at_longest_distance(void **state) {
    put_stored(false, 32768, ~32768U);
    begin_fixed(true);
    put_far_match(32768);
    put_far_match(32768);
    put_literal(LENGTH_227); /* the other way to say 258 */
    put_bits(31, 5);
    put_symbol(&out.distances, 0);
    assert_int_equal(end_and_judge(), BOTH_ACCEPT);
}

static void distance_before_the_start(void **state) {
    put_stored(false, 32767, ~32767U);
    begin_fixed(true);
    put_far_match(32768);
    put_literal(END);
    assert_int_equal(judge(258), BOTH_REFUSE);
    restart();

    /* Zeros in place of the missing bytes would match this checksum. */
    begin_fixed(true);
    put_literal(0);
    put_literal(LENGTH_3);
    put_symbol(&out.distances, 1);
    put_literal(END);
    uint8_t stream[] = {0x78, 0x01, out.bytes[0], out.bytes[1], out.bytes[2], out.bytes[3], 0, 4,
                        0,    1};
    assert_int_equal(judge_stream((struct bytes){stream, sizeof stream}, 4), BOTH_REFUSE);
    restart();
}

static void one_run_over_many_tiles(void **state) {
    begin_dynamic((struct code){286, {[7] = 2, [END] = 2, [LENGTH_258] = 1}},
                  (struct code){1, {1}});
    put_literal(7);
    for (int i = 0; i < 800; i++) {
        put_literal(LENGTH_258);
        put_symbol(&out.distances, 0);
    }
    assert_int_equal(end_and_judge(), BOTH_ACCEPT);
}

static void codes_of_fifteen_bits(void **state) {
    struct code literals = {258, {[END] = 15, [LENGTH_3] = 15}}, distances = {16, {[0] = 15}};
    for (int i = 0; i < 14; i++)
        literals.lengths[i] = (uint8_t)(i + 1);
    for (int i = 1; i < 16; i++)
        distances.lengths[i] = (uint8_t)(16 - i);
    begin_dynamic(literals, distances);
    for (int i = 0; i < 1000; i++) {
        put_literal(i % 14);
        put_literal(LENGTH_3);
        put_symbol(&out.distances, i < 4 ? 0 : i % 4);
    }
    assert_int_equal(end_and_judge(), BOTH_ACCEPT);
}

static void codes_that_never_fall_into_step(void **state) {
    struct code literals = {257, {[END] = 7}};
    memset(literals.lengths, 7, 127);
    begin_dynamic(literals, (struct code){1, {0}});
    for (int i = 0; i < 1500; i++)
        put_literal(i * 5 % 64 & 0x15);
    assert_int_equal(end_and_judge(), BOTH_ACCEPT);
}

static enum verdict judge_codes(struct code literals, struct code distances) {
    begin_dynamic(literals, distances);
    put_literal(0);
    put_literal(0);
    return end_and_judge();
}

static void incomplete_and_oversubscribed_codes(void **state) {
    const struct code whole = {257, {[0] = 1, [END] = 1}}, none = {1, {0}};
    assert_int_equal(judge_codes(whole, none), BOTH_ACCEPT);
    assert_int_equal(judge_codes(whole, (struct code){2, {0, 1}}), BOTH_ACCEPT);
    assert_int_equal(judge_codes(whole, (struct code){2, {2, 2}}), BOTH_REFUSE);
    assert_int_equal(judge_codes(whole, (struct code){3, {1, 1, 1}}), BOTH_REFUSE);
    assert_int_equal(judge_codes(whole, (struct code){31, {1, 1}}), BOTH_REFUSE);
    assert_int_equal(judge_codes((struct code){257, {[0] = 1, [END] = 2}}, none), BOTH_REFUSE);
    assert_int_equal(judge_codes((struct code){257, {1, 1, [END] = 1}}, none), BOTH_REFUSE);
    assert_int_equal(judge_codes((struct code){257, {1, 1}}, none), BOTH_REFUSE);
    assert_int_equal(judge_codes((struct code){287, {[0] = 1, [END] = 1}}, none), BOTH_REFUSE);
}

static void repeats_without_a_start_or_past_the_end(void **state) {
    const struct code precode = {19, {[16] = 1, [18] = 1}};
    for (int first = 16; first <= 18; first += 2) {
        put_precode(&precode, 257, 1);
        put_symbol(&precode, first);
        put_bits(~0U, 32);
        assert_int_equal(judge(0), BOTH_REFUSE);
        restart();
    }
}

static void symbols_and_types_that_do_not_exist(void **state) {
    for (int fault = 0; fault < 4; fault++) {
        put_stored(false, 2, ~2U);
        if (fault == 0)
            begin_block(false, RESERVED);
        if (fault == 1)
            put_stored(false, 5, 5);
        begin_fixed(true);
        if (fault == 2)
            put_literal(286);
        if (fault == 3) {
            put_literal(LENGTH_3);
            put_symbol(&out.distances, 30);
        }
        assert_int_equal(end_and_judge(), BOTH_REFUSE);
    }
}

static void too_much_and_too_little_data(void **state) {
    for (int stored = 0; stored < 2; stored++) {
        if (stored) {
            put_stored(true, 100, ~100U);
        } else {
            begin_fixed(true);
            for (int i = 0; i <= 100; i++)
                put_literal(i < 100 ? i : END);
        }
        assert_int_equal(judge(0), BOTH_ACCEPT);
        assert_int_equal(judge(-1), BOTH_REFUSE);
        assert_int_equal(judge(1), BOTH_REFUSE);
        out.bits -= 16;
        assert_int_equal(judge(0), BOTH_REFUSE);
        restart();
    }
}

static void many_tiny_blocks(void **state) {
    for (int i = 0; i < (device_is_slow() ? 20 : 5000); i++) {
        put_stored(false, i % 2, ~(i % 2U));
        begin_fixed(false);
        put_literal(i % 256);
        put_literal(END);
    }
    begin_fixed(true);
    assert_int_equal(end_and_judge(), BOTH_ACCEPT);
}

static void damaged_streams(void **state) {
    uint8_t data[1500], stream[2000];
    uint64_t seed = 1;
    int verdicts[THEY_DIFFER + 1] = {0};
    for (int trial = 0; trial < (device_is_slow() ? 60 : 3000); trial++) {
        for (size_t i = 0; i < sizeof data; i++)
            data[i] = (uint8_t)(random_next(&seed) % (1 + random_next(&seed) % (2 + trial % 40)));
        uLongf size = sizeof stream;
        assert_int_equal(compress2(stream, &size, data, sizeof data, trial % 10), Z_OK);
        /* Every other flip lands among the headers. */
        stream[random_next(&seed) % (trial % 2 ? size : 32)] ^= 1U << random_next(&seed) % 8;
        verdicts[judge_stream((struct bytes){stream, size}, sizeof data)]++;
        verdicts[judge_deflate((struct bytes){stream + 2, size - 6}, 0)]++;
    }
    assert_int_equal(verdicts[THEY_DIFFER], 0);
    assert_true(verdicts[BOTH_ACCEPT] > 0 && verdicts[BOTH_REFUSE] > 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(longest_match_at_longest_distance),
        cmocka_unit_test(distance_before_the_start),
        cmocka_unit_test(one_run_over_many_tiles),
        cmocka_unit_test(codes_of_fifteen_bits),
        cmocka_unit_test(codes_that_never_fall_into_step),
        cmocka_unit_test(incomplete_and_oversubscribed_codes),
        cmocka_unit_test(repeats_without_a_start_or_past_the_end),
        cmocka_unit_test(symbols_and_types_that_do_not_exist),
        cmocka_unit_test(too_much_and_too_little_data),
        cmocka_unit_test(many_tiny_blocks),
        cmocka_unit_test(damaged_streams),
    };
    return run_kernel_tests(tests);
}
