/* The tone formulas, at sizes and in numbers that no picture in a test could reach. */
#include "core/memory.h"
#include "kernels/common/samples.h"
#include "kernels/ops/histogram/otsu.h"
#include "kernels/ops/point/premultiply.h"
#include "ops/histogram/sums.h"
#include "ops/point/ramp.h"
#include "tests/unit/unit.h"

/* Tries the formula and the CPU's loop on every sample from 0 to `range`. */
static void assert_ramp_is_exact(uint32_t range, uint32_t white) {
    static uint16_t in[UINT16_MAX + 1], out[UINT16_MAX + 1];
    const struct layout from = {1, range > UINT8_MAX ? SAMPLE_U16 : SAMPLE_U8, range};
    const struct layout to = {1, white > UINT8_MAX ? SAMPLE_U16 : SAMPLE_U8, white};
    for (uint32_t x = 0; x <= range; x++)
        store_sample((uint8_t *)in, x, from.type, x);
    struct plan plan = plan_start((struct shape){range + 1, 1, from}, BACKEND_CPU, UINT32_MAX);
    assert_true(plan_rescaling_ramp(&plan, to, &(cuimg_error){0}));
    const struct task task = {.in = whole_view(plan.in, in, 0),
                              .out = whole_view(plan.out, out, 0)};
    plan.ops->kind->cpu(plan.ops, &task, NULL);
    plan_free(&plan);

    const struct ramp ramp = make_ramp(0, range, white);
    uint32_t wrong = 0;
    for (uint32_t x = 0; x <= range; x++) {
        const uint64_t exact = (UINT64_C(2) * x * white + range) / range / 2;
        wrong += apply_ramp(x, ramp) != exact || load_sample((uint8_t *)out, x, to.type) != exact;
        wrong +=
            from.type == SAMPLE_U8 && to.type == SAMPLE_U8 && apply_byte_ramp(x, ramp) != exact;
    }
    assert_int_equal(wrong, 0);
}

/* The fixed point errs most on the longest ranges. */
static void ramps_round_exactly(void **state) {
    static const uint32_t whites[] = {1, 255, 1000, 65535};
    for (size_t i = 0; i < COUNT_OF(whites); i++) {
        for (uint32_t range = 1; range <= 300; range++)
            assert_ramp_is_exact(range, whites[i]);
        for (uint32_t range = UINT16_MAX - 40; range <= UINT16_MAX; range++)
            assert_ramp_is_exact(range, whites[i]);
    }
}

/* The level for black, mid-gray and white in these numbers. */
static uint32_t otsu_of(uint64_t black, uint64_t gray, uint64_t white) {
    static uint64_t bins[UINT16_MAX];
    bins[0] = black;
    bins[INT16_MAX] = gray;
    bins[UINT16_MAX - 1] = white;
    const struct bin_span span = {.bins = bins, .end = UINT16_MAX};
    return best_split(span, tally_of(span)).level;
}

/* The more frequent end gets a class to itself, though it lead by one sample in 10^14. */
static void otsu_tells_a_tie_from_a_near_one(void **state) {
    const uint64_t many = UINT64_C(100000000000007), some = UINT64_C(12345678901);
    assert_int_equal(otsu_of(many, some, many), 0);
    assert_int_equal(otsu_of(many + 1, some, many), 0);
    assert_int_equal(otsu_of(many, some, many + 1), INT16_MAX);
}

static void a_small_deviation_survives_a_large_mean(void **state) {
    const uint64_t count = UINT64_C(1) << 40, white = UINT16_MAX;
    const struct channel_totals one_darker = {
        .count = count,
        .min = UINT16_MAX - 1,
        .max = UINT16_MAX,
        .whole_sum = (__uint128_t)count * white - 1,
        .whole_squares = (__uint128_t)(count - 1) * white * white + (white - 1) * (white - 1)};
    assert_true(fabs(totals_deviation(&one_darker) / 0x1p-20 - 1) < 1e-9);
}

/* Ringing can leave a colour above its alpha. */
static void weighting_by_alpha_is_exact_both_ways(void **state) {
    for (int alpha = 1; alpha <= UINT8_MAX; alpha++) {
        for (int colour = 0; colour <= UINT8_MAX; colour++) {
            assert_int_equal(premultiplied((uint32_t)colour, (uint32_t)alpha),
                             (2 * colour * alpha + 255) / 510);
            assert_int_equal(unpremultiplied(colour, alpha), min64(255 * colour / alpha, 255));
            assert_int_equal(unpremultiplied(colour, 0), colour);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(ramps_round_exactly),
                                       cmocka_unit_test(weighting_by_alpha_is_exact_both_ways),
                                       cmocka_unit_test(otsu_tells_a_tie_from_a_near_one),
                                       cmocka_unit_test(a_small_deviation_survives_a_large_mean)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
