/* Ordered loops and their claims on memory, through the public header alone. */
#include <sched.h>
#include <stdatomic.h>

#include "cuimg.h"
#include "tests/unit/unit.h"

enum { ITEMS = 500, BUDGET = 100 };

struct census {
    atomic_int held, overdrafts, unclean_results;
    int64_t reported, out_of_order;
};

static int need_of(int64_t index) {
    return index % 50 == 0 ? 10 * BUDGET : 1 + (int)(index * 37 % 70);
}

static void work(void *user, int64_t index, void *result, cuimg_claim *claim) {
    struct census *census = user;
    cuimg_claim_memory(claim, (uint64_t)need_of(index));
    const int before = atomic_fetch_add(&census->held, need_of(index));
    census->overdrafts += before > 0 && before + need_of(index) > BUDGET;
    census->unclean_results += *(int64_t *)result != 0;
    sched_yield();
    *(int64_t *)result = index + 1;
    census->held -= need_of(index);
}

static void report(void *user, int64_t index, void *result) {
    struct census *census = user;
    census->out_of_order += index != census->reported++ || *(int64_t *)result != index + 1;
}

static void run_on(cuimg_context *context) {
    struct census census = {0};
    assert_true(cuimg_for_each(context,
                               &(cuimg_loop){ITEMS, sizeof(int64_t), &census, work, report}, NULL));
    assert_int_equal(census.reported, ITEMS);
    assert_int_equal(census.out_of_order, 0);
    assert_int_equal(census.overdrafts, 0);
    assert_int_equal(census.unclean_results, 0);
}

static void items_are_reported_in_order_and_share_the_memory(void **state) {
    cuimg_context *context =
        cuimg_context_create(&(cuimg_context_options){.threads = 5, .host_memory = BUDGET}, NULL);
    assert_non_null(context);
    run_on(context);
    cuimg_context_free(context);
}

static void no_context_is_needed(void **state) {
    run_on(NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(items_are_reported_in_order_and_share_the_memory),
        cmocka_unit_test(no_context_is_needed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
