/* What plans say and weigh, without running them. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "tests/unit/unit.h"

#include "core/memory.h"
#include "plan/cache.h"

static struct plan_request request_for(int64_t width, int64_t height) {
    return (struct plan_request){.in = {width, height, make_layout(3, SAMPLE_U8)},
                                 .max_pixels = DEFAULT_MAX_PIXELS};
}

static struct chain *parsed(const char *text) {
    cuimg_error error;
    struct chain *chain = chain_parse(text, &error);
    if (!chain)
        fail_msg("%s: %s", text, error.message);
    return chain;
}

/* What is left of a plan once it is freed, and the size that its tables had. */
struct outline {
    struct transform transform;
    struct shape out;
    size_t table_bytes;
    int ops;
};

static struct outline outline_of(const char *text, struct plan_request request) {
    cuimg_error error;
    struct chain *chain = parsed(text);
    struct plan plan;
    if (!plan_chain(&plan, chain, &request, &error))
        fail_msg("%s: %s", text, error.message);
    struct outline outline = {plan.transform, plan.out, 0, plan.count};
    for (int i = 0; i < plan.count; i++)
        outline.table_bytes += plan.ops[i].tables_size;
    plan_free(&plan);
    chain_free(chain);
    return outline;
}

static void the_transform_follows_each_move(void **state) {
    static const struct {
        const char *steps;
        double m[2][3];
    } cases[] = {
        {"gray,blur=2", {{1, 0, 0}, {0, 1, 0}}},
        {"flip=h", {{-1, 0, 40}, {0, 1, 0}}},
        {"rotate=90", {{0, -1, 20}, {1, 0, 0}}},
        {"rotate=270", {{0, 1, 0}, {-1, 0, 40}}},
        {"crop=9x9+3+4,flip=v", {{1, 0, -3}, {0, -1, 13}}},
        {"resize=10x10:fit=cover", {{0.5, 0, -5}, {0, 0.5, 0}}},
        {"resize=80x10,crop=5x5+7+1", {{2, 0, -7}, {0, 0.5, -1}}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct transform transform =
            outline_of(cases[i].steps, request_for(40, 20)).transform;
        assert_true(transform.is_affine);
        for (int k = 0; k < 6; k++)
            if (transform.m[k / 3][k % 3] != cases[i].m[k / 3][k % 3])
                fail_msg("%s: element %d is %g", cases[i].steps, k, transform.m[k / 3][k % 3]);
    }
    assert_false(outline_of("dct,flip=h", request_for(40, 20)).transform.is_affine);
}

static void a_crop_folds_into_the_resize_before_it(void **state) {
    assert_int_equal(outline_of("resize=256:fit=short,crop=224", request_for(500, 375)).ops, 2);
}

static void tables_are_small_beside_the_image(void **state) {
    static const char *const sizes[] = {
        "33.3%", "1x1", "100x7", "3x100", "51%:filter=bicubic", "90%:filter=box"};
    const int64_t length = 20000000;
    for (int i = 0; i < (int)COUNT_OF(sizes) * 8; i++) {
        char text[64];
        snprintf(text, sizeof text, "resize=%s", sizes[i / 8]);
        struct plan_request request = i & 1 ? request_for(length, 1) : request_for(1, length);
        request.backend = i & 2 ? BACKEND_GPU : BACKEND_CPU;
        request.in.layout = make_layout(1, i & 4 ? SAMPLE_U16 : SAMPLE_U8);
        assert_in_range(outline_of(text, request).table_bytes, 0, 2 * length);
    }
    struct plan_request request = request_for(500, 375);
    request.backend = BACKEND_GPU;
    assert_in_range(outline_of("resize=256x256:fit=inside", request).table_bytes, 1, 32 << 10);
}

static void labels_are_moved_but_never_mixed(void **state) {
    struct plan_request request = request_for(40, 20);
    request.labels = true;
    static const char *const mixing[] = {"blur=1",   "smooth",    "gray",
                                         "depth=16", "normalize", "dct"};
    for (size_t i = 0; i < COUNT_OF(mixing); i++) {
        struct chain *chain = parsed(mixing[i]);
        cuimg_error error;
        assert_false(plan_chain(&(struct plan){0}, chain, &request, &error));
        assert_non_null(strstr(error.message, "labels"));
        chain_free(chain);
    }
    assert_int_equal(outline_of("resize=50%", request).table_bytes,
                     outline_of("resize=50%:filter=nearest", request_for(40, 20)).table_bytes);
}

enum { DRAWS = 4000 };

/* The expected figures are the means of a million draws by torchvision's rule. */
static void random_crops_are_distributed_as_torchvisions(void **state) {
    struct plan_request request = request_for(500, 375);
    double area = 0, log_aspect = 0, left = 0, top = 0;
    for (; request.draw < DRAWS; request.draw++) {
        const struct outline crop = outline_of("crop=random", request);
        area += (double)(crop.out.width * crop.out.height) / (500 * 375);
        log_aspect += log((double)crop.out.width / (double)crop.out.height);
        left -= crop.transform.m[0][2];
        top -= crop.transform.m[1][2];
    }
    assert_float_equal(area / DRAWS, 0.433, 0.012);
    assert_float_equal(log_aspect / DRAWS, 0.031, 0.009);
    assert_float_equal(left / DRAWS, 109.2, 4);
    assert_float_equal(top / DRAWS, 52.5, 3);
    /* Where no attempt fits, it takes the middle. */
    const struct outline middle = outline_of("crop=random", request_for(1000, 3));
    assert_true(middle.out.width == 4 && middle.transform.m[0][2] == -498);
}

static void other_steps_leave_a_draw_alone(void **state) {
    const struct transform alone = outline_of("crop=random", request_for(500, 375)).transform;
    const struct transform later =
        outline_of("gray,copy,crop=random", request_for(500, 375)).transform;
    assert_memory_equal(alone.m, later.m, sizeof alone.m);
}

static void each_step_draws_for_itself(void **state) {
    struct plan_request request = request_for(8, 8);
    int across = 0, both = 0;
    for (; request.draw < DRAWS; request.draw++) {
        const struct transform flips =
            outline_of("flip=h:chance=0.25,flip=v:chance=0.5", request).transform;
        across += flips.m[0][0] < 0;
        both += flips.m[0][0] < 0 && flips.m[1][1] < 0;
    }
    assert_in_range(across, DRAWS / 4 - 90, DRAWS / 4 + 90);
    assert_in_range(both, DRAWS / 8 - 70, DRAWS / 8 + 70);
}

static const struct plan *take(struct plan_cache *cache, struct plan_request request) {
    const struct plan *plan = plan_cache_take(cache, &request, &(cuimg_error){0});
    assert_non_null(plan);
    return plan;
}

/* Whether a plan that is held is handed out again after those of so many other sizes. */
static bool is_shared(const char *text, struct plan_request first, int others,
                      struct plan_request again) {
    struct chain *chain = parsed(text);
    struct plan_cache *cache = plan_cache_create(chain, &(cuimg_error){0});
    const struct plan *held = take(cache, first);
    for (int i = 1; i <= others; i++)
        plan_cache_put_back(cache, take(cache, request_for(first.in.width + i, first.in.height)));
    const struct plan *second = take(cache, again);
    plan_cache_put_back(cache, second);
    plan_cache_put_back(cache, held);
    plan_cache_destroy(cache);
    chain_free(chain);
    return second == held;
}

static void the_cache_is_bounded_by_bytes(void **state) {
    const struct plan_request small = request_for(100, 100), wide = request_for(1 << 20, 1);
    assert_true(is_shared("resize=9x9:filter=box", small, 500, small));
    assert_false(is_shared("resize=2000000x1:filter=nearest", wide, 9, wide));
}

static void the_cache_tells_requests_apart(void **state) {
    const struct plan_request plain = request_for(100, 100);
    struct plan_request drawn = plain, labels = plain;
    drawn.draw = 1;
    labels.labels = true;
    assert_true(is_shared("flip=h", plain, 0, drawn));
    assert_false(is_shared("flip=h:chance=0.5", plain, 0, drawn));
    assert_false(is_shared("resize=50%", plain, 0, labels));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_transform_follows_each_move),
        cmocka_unit_test(a_crop_folds_into_the_resize_before_it),
        cmocka_unit_test(tables_are_small_beside_the_image),
        cmocka_unit_test(labels_are_moved_but_never_mixed),
        cmocka_unit_test(random_crops_are_distributed_as_torchvisions),
        cmocka_unit_test(other_steps_leave_a_draw_alone),
        cmocka_unit_test(each_step_draws_for_itself),
        cmocka_unit_test(the_cache_is_bounded_by_bytes),
        cmocka_unit_test(the_cache_tells_requests_apart)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
