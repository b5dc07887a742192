/* The calls that heed `interrupted`, through the public header alone. */
#include <stdatomic.h>
#include <sys/stat.h>

#include "cuimg.h"
#include "tests/unit/scratch_folder.h"

enum { WIDTH = 8, HEIGHT = 20000, THREADS = 2 };

static uint8_t pixels[2][HEIGHT][WIDTH] = {{{1}}};
static const char *const TREE[] = {"in"}, *const ARCHIVE[] = {"in.tar"};
static cuimg_filter *filter;

/* The answer is true only once, as it is for the one thread that a signal reaches. */
static atomic_int questions_left;

static bool count_down(void *user) {
    return questions_left-- == 0;
}

static cuimg_image image_of(int index) {
    return (cuimg_image){.shape = {.width = WIDTH, .height = HEIGHT, .channels = 1},
                         .pixels = pixels[index]};
}

static bool compare(cuimg_context *context, cuimg_error *error) {
    const cuimg_image a = image_of(0), b = image_of(1);
    cuimg_difference difference;
    cuimg_image map = {0};
    const bool ok = cuimg_compare(context, &a, &b, &difference, &map, error);
    cuimg_image_free(&map);
    return ok;
}

static bool check(cuimg_context *context, cuimg_error *error) {
    cuimg_file_info info;
    return cuimg_inspect(context, "in/a/0.png", NULL, true, &info, error);
}

static bool list(cuimg_context *context, const char *const *input, cuimg_error *error) {
    cuimg_listing *listing = cuimg_list_images(context, input, 1, NULL, error);
    const bool ok = listing;
    assert_true(!ok || cuimg_listing_count(listing) == 2);
    cuimg_listing_free(listing);
    return ok;
}

static bool list_tree(cuimg_context *context, cuimg_error *error) {
    return list(context, TREE, error);
}

static bool list_archive(cuimg_context *context, cuimg_error *error) {
    return list(context, ARCHIVE, error);
}

static bool list_for_loader(cuimg_context *context, cuimg_error *error) {
    cuimg_loader *loader = cuimg_loader_create(
        filter, &(cuimg_loader_options){.threads = THREADS, .interrupted = count_down}, error);
    const bool ok = cuimg_loader_set_items(loader, &(cuimg_loader_input){.path = "in"}, 1, error);
    cuimg_loader_free(loader);
    return ok;
}

static bool resume(const char *output, bool dry_run, cuimg_error *error) {
    const cuimg_runner_options setup = {
        .device = CUIMG_DEVICE_CPU, .threads = THREADS, .interrupted = count_down};
    const cuimg_batch_options options = {
        .inputs = TREE, .input_count = 1, .output = output, .resume = true, .dry_run = dry_run};
    cuimg_runner *runner = cuimg_runner_create(filter, &setup, error);
    cuimg_batch *batch = cuimg_batch_plan(runner, &options, error);
    const bool ok = batch && (dry_run || cuimg_batch_run(batch, NULL, NULL, error));
    assert_true(!ok || cuimg_batch_count(batch).up_to_date == (dry_run ? 2 : 0));
    cuimg_batch_free(batch);
    cuimg_runner_free(runner);
    return ok;
}

static bool plan(cuimg_context *context, cuimg_error *error) {
    return resume("out", true, error);
}

static void make_files(void) {
    const cuimg_image image = image_of(0);
    assert_int_equal(mkdir("in", S_IRWXU) || mkdir("in/a", S_IRWXU), 0);
    assert_true(cuimg_save(NULL, &image, "in/a/0.png", NULL, NULL) &&
                cuimg_save(NULL, &image, "in/1.png", NULL, NULL));
    questions_left = -1;
    assert_true(resume("out", false, NULL) && resume("in.tar", false, NULL));
}

static void a_call_fails_at_whichever_question_it_is_stopped(void **state) {
    filter = cuimg_filter_parse("copy", NULL);
    make_files();
    cuimg_context *context = cuimg_context_create(
        &(cuimg_context_options){.threads = THREADS, .interrupted = count_down}, NULL);
    bool (*const calls[])(cuimg_context *, cuimg_error *) = {
        compare, check, list_tree, list_archive, list_for_loader, plan};
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++) {
        cuimg_error error;
        int answered = 0;
        for (questions_left = 0; !calls[i](context, &error); questions_left = ++answered)
            assert_int_equal(error.status, CUIMG_ERROR_CANCELLED);
        assert_true(answered > 0 && questions_left >= 0);
    }
    cuimg_context_free(context);
    cuimg_filter_free(filter);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(a_call_fails_at_whichever_question_it_is_stopped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
