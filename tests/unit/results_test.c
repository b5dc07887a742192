/* What the command cannot show of parts and archives. */
#include <string.h>

#include "cuimg.h"
#include "run/batch/pack.h"
#include "tests/unit/scratch_folder.h"

enum { SIDE = 12, MEMBERS = 14 };

static void save_picture(const char *path) {
    uint8_t pixels[SIDE * SIDE];
    for (size_t i = 0; i < sizeof pixels; i++)
        pixels[i] = (uint8_t)i;
    const cuimg_image image = {{SIDE, SIDE, 1, CUIMG_U8, 0}, pixels, 0, NULL};
    assert_true(cuimg_save(NULL, &image, path, NULL, NULL));
}

static void save_tree(void) {
    assert_int_equal(mkdir("in", ACCESSPERMS), 0);
    for (int i = 0; i < MEMBERS; i++) {
        char path[] = "in/a.png";
        path[3] = (char)('a' + i);
        save_picture(path);
    }
}

static cuimg_runner *runner_for(const cuimg_filter *filter, int threads) {
    cuimg_runner *runner = cuimg_runner_create(
        filter, &(cuimg_runner_options){.device = CUIMG_DEVICE_CPU, .threads = threads}, NULL);
    assert_non_null(runner);
    return runner;
}

static void a_submitted_item_lists_its_tiles_in_order(void **state) {
    save_picture("a.png");
    cuimg_filter *filter = cuimg_filter_parse("tile=1x6", NULL);
    cuimg_runner *runner = runner_for(filter, 3);
    for (int again = 0; again < 2; again++) {
        assert_true(
            cuimg_runner_submit(runner, &(cuimg_item){.input = "a.png", .output = "t.pgm"}, NULL));
        cuimg_result *result = cuimg_runner_collect(runner, -1);
        assert_int_equal(result->error != NULL, again);
        assert_int_equal(result->part_count, again ? 0 : 2 * SIDE);
        for (int i = 0; i < (int)result->part_count; i++) {
            const int top = i / SIDE * 6, left = i % SIDE;
            char name[32];
            snprintf(name, sizeof name, "t_y%d_x%d.pgm", top, left);
            assert_string_equal(result->parts[i].output, name);
            assert_true(result->parts[i].transform[0][2] == -left);
            cuimg_image tile;
            assert_true(cuimg_load(NULL, name, NULL, &tile, NULL));
            assert_int_equal(*(uint8_t *)tile.pixels, top * SIDE + left);
            cuimg_image_free(&tile);
        }
        cuimg_result_free(result);
    }
    assert_int_equal(count_entries("."), 1 + 2 * SIDE);
    cuimg_runner_free(runner);
    cuimg_filter_free(filter);
}

static void cancel_batch(void *batch, const cuimg_result *result) {
    cuimg_batch_cancel(batch);
}

static void a_cancelled_archive_is_absent(void **state) {
    save_tree();
    cuimg_filter *filter = cuimg_filter_parse("copy", NULL);
    cuimg_runner *runner = runner_for(filter, 1);
    const cuimg_batch_options options = {(const char *[]){"in"}, 1, .output = "out.tar"};
    cuimg_batch *batch = cuimg_batch_plan(runner, &options, NULL);
    cuimg_error error;
    assert_false(cuimg_batch_run(batch, cancel_batch, batch, &error));
    assert_int_equal(error.status, CUIMG_ERROR_CANCELLED);
    cuimg_batch_free(batch);
    assert_int_equal(count_entries("."), 1);
    cuimg_runner_free(runner);
    cuimg_filter_free(filter);
}

static void a_dry_run_cannot_be_run(void **state) {
    save_tree();
    cuimg_filter *filter = cuimg_filter_parse("copy", NULL);
    cuimg_runner *runner = runner_for(filter, 1);
    const cuimg_batch_options options = {(const char *[]){"in"}, 1, .output = "out",
                                         .dry_run = true};
    cuimg_batch *batch = cuimg_batch_plan(runner, &options, NULL);
    cuimg_error error;
    assert_false(cuimg_batch_run(batch, NULL, NULL, &error));
    assert_int_equal(error.status, CUIMG_ERROR_USAGE);
    cuimg_batch_free(batch);
    assert_int_equal(count_entries("."), 1);
    cuimg_runner_free(runner);
    cuimg_filter_free(filter);
}

/* Each member holds its own index, in a buffer so large that only some can wait in memory. */
static void pack_backwards(void) {
    static const struct chain NO_STEPS;
    const struct batch_request request = {(char *[]){"in"}, 1, .output = "out.tar",
                                          .recipe = &(struct recipe){.chain = &NO_STEPS},
                                          .shard = {0, 1}};
    struct batch batch;
    cuimg_error error;
    assert_true(batch_plan(&batch, &request, NULL, &error));
    struct pack *pack = pack_create(&batch, packed_with(&batch, 0), &error);
    for (int64_t i = MEMBERS - 1; i >= 0; i--) {
        struct blob member = empty_blob();
        assert_true(buffer_reserve(&member.rest, BLOB_MEMORY_BYTES, &error) &&
                    sink_write(&member.sink, &i, sizeof i, &error));
        pack_put(pack, i, &member, (struct fingerprint){0});
    }
    batch_free(&batch);
}

static void members_that_come_early_wait_for_their_turn(void **state) {
    save_tree();
    pack_backwards();
    cuimg_error error;
    const struct walk_options options = {.archives = ARCHIVES_IN_ANY_ORDER};
    struct listing *listing = list_inputs((char *[]){"out.tar"}, 1, &options, NULL, &error);
    assert_int_equal(listing_count(listing), MEMBERS);
    struct buffer buffer = {0};
    struct input input;
    for (int64_t i = 0; i < MEMBERS; i++) {
        assert_true(listing_open_member(listing, i, &input, &buffer, &error));
        assert_int_equal(*input.name, 'a' + i);
        assert_int_equal(input.size, sizeof i);
        assert_memory_equal(input.loaded.data, &i, sizeof i);
    }
    assert_int_equal(truncate("out.tar", 4096), 0);
    assert_false(listing_open_member(listing, 0, &input, &buffer, &error));
    assert_non_null(strstr(error.message, "changed"));
    buffer_free(&buffer);
    listing_free(listing);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(a_submitted_item_lists_its_tiles_in_order),
        SCRATCH_TEST(a_cancelled_archive_is_absent),
        SCRATCH_TEST(a_dry_run_cannot_be_run),
        SCRATCH_TEST(members_that_come_early_wait_for_their_turn),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
