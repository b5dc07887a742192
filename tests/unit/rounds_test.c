#include "run/rounds.h"

#include <string.h>

#include "tests/unit/unit.h"

enum { FILES = 500, BUDGET = 1 << 20 };

static void no_round_can_exceed_the_budget(void **state) {
    uint8_t states[FILES];
    memset(states, FILE_NEW, sizeof states);
    states[1] = FILE_UP_TO_DATE;
    states[2] = FILE_OF_OTHER_SHARD;
    const struct batch batch = {.count = FILES, .pending = FILES - 2, .states = states};
    for (int threads = 1; threads <= 20; threads++) {
        struct rounds rounds;
        cuimg_error error;
        int taken[FILES] = {0}, done[FILES] = {0};
        assert_true(rounds_create(&rounds, &batch, threads, BUDGET, &error));
        while (rounds_advance(&rounds)) {
            for (int64_t index; (index = rounds_take(&rounds)) >= 0;) {
                const uint64_t need = UINT64_C(1) << index % 23;
                taken[index]++;
                if (rounds_put_off(&rounds, index, need))
                    continue;
                assert_true(rounds.width == 1 || need * (uint64_t)rounds.width <= BUDGET);
                assert_true(rounds.width == threads || need * (uint64_t)threads > BUDGET);
                done[index]++;
            }
        }
        for (int i = 0; i < FILES; i++) {
            assert_int_equal(done[i], states[i] == FILE_NEW);
            assert_in_range(taken[i], done[i], 2 * done[i]);
        }
        rounds_free(&rounds);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(no_round_can_exceed_the_budget)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
