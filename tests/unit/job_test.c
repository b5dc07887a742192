/* What a job tells whoever runs it. */
#include "formats/bytes.h"
#include "plan/chain.h"
#include "tests/unit/one_job.h"

static void note_claim(void *context, uint64_t bytes) {
    uint64_t *most = context;
    *most = bytes > *most ? bytes : *most;
}

static void a_later_page_claims_what_its_steps_hold(void **state) {
    struct chain *chain = chain_parse("resize=1000x:filter=nearest,flip=v", &(cuimg_error){0});
    assert_non_null(chain);
    const struct recipe recipe = recipe_of(chain);
    /* The pages become 1000x125 and 1000x4000. */
    const struct bytes pages = LITERAL_BYTES("P5 8 1 255 abcdefghP5 1 4 255 abcd");
    uint64_t most = 0;
    struct one_job one = {.job = {.recipe = &recipe,
                                  .destination = &one.destination,
                                  .claim = note_claim,
                                  .claim_context = &most},
                          .input = input_of_memory(pages),
                          .result = memory_sink(),
                          .destination = {.sink = &one.result.sink, .format = format_named("tif")}};
    assert_true(job_open(&one.job, &one.input, BACKEND_CPU) && job_run(&one.job, NULL));
    assert_true(most >= 4000000);
    close_one_job(&one);
    plan_cache_destroy(recipe.plans);
    chain_free(chain);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_later_page_claims_what_its_steps_hold)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
