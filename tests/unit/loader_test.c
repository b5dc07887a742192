/* The loader on the CPU. */
#include <sys/stat.h>

#include "run/loader/loader.h"
#include "tests/unit/loader_trial.h"
#include "tests/unit/scratch_folder.h"

static const char STEPS[] = "rgb,resize=8:fit=short:filter=bilinear,crop=8";

static void elements_follow_their_definitions(void **state) {
    try_all_elements(CUIMG_DEVICE_CPU);
}

static void batches_come_in_order_and_the_last_is_short(void **state) {
    static const struct {
        int batch_size, drop_last, batches, count;
    } CASES[] = {{4, 0, 3, 11},  {4, 1, 2, 8},  {0, 1, 1, 11}, {11, 1, 1, 11},
                 {12, 0, 1, 11}, {12, 1, 0, 0}, {1, 0, 11, 11}};
    struct trial trial = {.options.threads = 3};
    add_mixed_files(&trial, 11);
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        trial.options.batch_size = CASES[i].batch_size;
        trial.options.drop_last = CASES[i].drop_last;
        start_trial(&trial, STEPS);
        assert_int_equal(cuimg_loader_next(trial.loader, -1, NULL, NULL), CUIMG_LOADED_END);
        assert_int_equal(cuimg_loader_batch_count(trial.loader), CASES[i].batches);
        for (uint64_t epoch = 0; epoch < 2; epoch++) {
            const struct pass pass = run_whole_epoch(&trial, epoch);
            assert_true(pass.batches == CASES[i].batches && pass.count == CASES[i].count);
            for (int at = 0; at < pass.count; at++)
                assert_int_equal(pass.indices[at], at);
        }
    }
    assert_true(cuimg_loader_set_items(trial.loader, NULL, 0, NULL));
    assert_int_equal(run_whole_epoch(&trial, 0).batches, 0);
    end_trial(&trial);
}

static void shuffling_gives_every_order_equally_often(void **state) {
    enum { EPOCHS = 4800, ORDERS = 24, ITEMS = 4 };
    int seen[ITEMS * ITEMS * ITEMS * ITEMS] = {0}, kinds = 0;
    for (uint64_t epoch = 0; epoch < EPOCHS; epoch++) {
        int64_t code = 0;
        for (int at = 0; at < ITEMS; at++)
            code = code * ITEMS + order_item(&(struct order){ITEMS, 0, 1, true, 0}, epoch, at);
        seen[code]++;
    }
    for (size_t code = 0; code < COUNT_OF(seen); code++) {
        kinds += seen[code] > 0;
        assert_true(seen[code] == 0 || abs(seen[code] - EPOCHS / ORDERS) < 50);
    }
    assert_int_equal(kinds, ORDERS);
    for (int count = 1; count < 1100; count += count / 3 + 1) {
        bool taken[1100] = {0};
        for (int at = 0; at < count; at++)
            taken[order_item(&(struct order){count, 0, 1, true, 7}, 1, at)] = true;
        assert_null(memchr(taken, false, (size_t)count));
    }
}

static void only_the_seed_the_epoch_and_the_item_decide(void **state) {
    const char *steps = "rgb,crop=random,resize=6x6,flip=h:chance=0.5";
    struct trial trial = {.options = {.threads = 1, .batch_size = 7, .shuffle = true, .seed = 5},
                          .is_random = true};
    add_mixed_files(&trial, 40);
    start_trial(&trial, steps);
    const struct pass first = run_whole_epoch(&trial, 0), second = run_whole_epoch(&trial, 1);
    assert_memory_not_equal(first.indices, second.indices, sizeof first.indices);
    trial.options.threads = 4;
    start_trial(&trial, steps);
    struct pass again = run_whole_epoch(&trial, 1);
    assert_true(same_pass(&again, &second));
    trial.options.seed = 6;
    start_trial(&trial, steps);
    again = run_whole_epoch(&trial, 1);
    assert_memory_not_equal(again.indices, second.indices, sizeof again.indices);

    trial.options = (cuimg_loader_options){.seed = 5, .batch_size = 3};
    start_trial(&trial, steps);
    again = run_whole_epoch(&trial, 1);
    int repeated_draws = 0;
    for (int at = 0; at < 40; at++) {
        assert_int_equal(second.hashes[at], again.hashes[second.indices[at]]);
        repeated_draws += first.hashes[at] == again.hashes[first.indices[at]];
    }
    assert_true(repeated_draws < 5);
    end_trial(&trial);
}

static void skipped_items_are_listed_and_the_batch_is_filled_from_the_next(void **state) {
    static const int64_t SKIPPED[] = {0, 4, 5, 12}, KEPT[] = {1, 2, 3, 6, 7, 8, 9, 10, 11};
    struct trial trial = {.options = {.threads = 4, .batch_size = 3, .skip_errors = true}};
    add_mixed_files(&trial, 13);
    for (size_t i = 0; i < COUNT_OF(SKIPPED); i++)
        damage(&trial, (int)SKIPPED[i]);
    start_trial(&trial, STEPS);
    struct pass pass = run_whole_epoch(&trial, 0);
    assert_true(pass.batches == 3 && pass.count == 9 && pass.skipped_count == 4);
    assert_memory_equal(pass.indices, KEPT, sizeof KEPT);
    assert_memory_equal(pass.skipped, SKIPPED, sizeof SKIPPED);
    trial.options.batch_size = 4;
    trial.options.drop_last = true;
    start_trial(&trial, STEPS);
    assert_int_equal(run_whole_epoch(&trial, 0).count, 8);
    end_trial(&trial);
}

static void shards_have_equal_lengths_whatever_is_skipped(void **state) {
    enum { ITEMS = 14, SHARDS = 4 };
    struct trial trial = {
        .options = {.batch_size = 3, .shuffle = true, .shard_count = SHARDS, .skip_errors = true}};
    add_mixed_files(&trial, ITEMS);
    for (int damaged = 0; damaged <= ITEMS; damaged++) {
        bool seen[ITEMS] = {0};
        for (trial.options.shard = 0; trial.options.shard < SHARDS; trial.options.shard++) {
            start_trial(&trial, STEPS);
            const struct pass pass = run_whole_epoch(&trial, (uint64_t)damaged);
            assert_int_equal(pass.count, damaged < ITEMS ? 4 : 0);
            for (int at = 0; at < pass.count; at++)
                seen[pass.indices[at]] = true;
        }
        for (int i = 0; i < ITEMS; i++)
            assert_int_equal(seen[i], i >= damaged);
        if (damaged < ITEMS)
            damage(&trial, damaged);
    }
    end_trial(&trial);
}

static void assert_refused(struct trial *trial, const char *steps, const char *start,
                           const char *advice) {
    start_trial(trial, steps);
    const struct pass pass = run_epoch(trial, 0);
    assert_int_equal(pass.outcome, CUIMG_LOADED_ERROR);
    if (strstr(pass.error.message, start) != pass.error.message ||
        !strstr(pass.error.message, advice))
        fail_msg("%s", pass.error.message);
    assert_int_equal(cuimg_loader_next(trial->loader, -1, NULL, NULL), CUIMG_LOADED_END);
}

static void the_first_bad_item_ends_the_epoch_after_the_batches_before_it(void **state) {
    struct trial trial = {.options = {.threads = 4, .batch_size = 3}};
    add_mixed_files(&trial, 20);
    damage(&trial, 7);
    damage(&trial, 9);
    assert_refused(&trial, STEPS, "item 7: ", "");
    assert_int_equal(run_epoch(&trial, 1).count, 6);
    end_trial(&trial);
}

static void unequal_results_name_the_item_and_the_step(void **state) {
    struct trial trial = {.options = {.skip_errors = true}};
    add_mixed_files(&trial, 2);
    add_file(&trial, (cuimg_shape){9, 9, 3, CUIMG_U16, 0}, "png");
    assert_refused(&trial, "rgb", "item 1: the result is 13x11 RGB 8-bit, but that of item 0",
                   "crop=");
    assert_refused(&trial, "crop=8", "item 1: ", "rgb");
    assert_refused(&trial, "rgb,crop=8", "item 2: ", "depth=8");
    trial.options.element = CUIMG_ELEMENT_U16;
    assert_refused(&trial, "rgb,crop=8", "item 0: ", "depth=16");
    trial.options.element = CUIMG_ELEMENT_F16;
    trial.options.mean_count = 3;
    assert_refused(&trial, "gray,crop=8", "item 0: ", "rgb");
    start_trial(&trial, "rgb,crop=8"); /* as floats, depths can mix */
    assert_int_equal(run_whole_epoch(&trial, 0).count, 3);
    trial.options = (cuimg_loader_options){.batch_size = 1};
    start_trial(&trial, "copy");
    assert_int_equal(run_whole_epoch(&trial, 0).count, 3);
    end_trial(&trial);
}

static void write_file(const char *path, cuimg_loader_input contents) {
    FILE *file = fopen(path, "wb");
    assert_true(file && fwrite(contents.data, contents.size, 1, file));
    assert_int_equal(fclose(file), 0);
}

static void paths_directories_and_bytes_keep_their_order(void **state) {
    struct trial trial = {.options = {.batch_size = 2, .skip_errors = true}};
    add_mixed_files(&trial, 4);
    assert_true(mkdir("set", 0700) == 0 && mkdir("empty", 0700) == 0 && mkfifo("pipe", 0600) == 0);
    write_file("set/b.png", trial.inputs[1]);
    write_file("set/a.jpg", trial.inputs[3]);
    start_trial(&trial, STEPS);
    const cuimg_loader_input inputs[] = {{.path = "empty"},     trial.inputs[0],
                                         {.path = "set/b.png"}, {.path = "pipe"},
                                         {.path = "set"},       {.path = "missing.png"}};
    assert_true(cuimg_loader_set_items(trial.loader, inputs, COUNT_OF(inputs), NULL));
    char path[CUIMG_PATH_SIZE];
    assert_int_equal(cuimg_loader_item_count(trial.loader), 6);
    assert_null(cuimg_loader_item_path(trial.loader, 0, path));
    assert_string_equal(cuimg_loader_item_path(trial.loader, 3, path), "set/a.jpg");
    const struct pass pass = run_whole_epoch(&trial, 0);
    assert_memory_equal(pass.indices, ((int64_t[]){0, 1, 3, 4, 0}), 5 * sizeof(int64_t));
    assert_memory_equal(pass.skipped, ((int64_t[]){2, 5, 0}), 3 * sizeof(int64_t));
    end_trial(&trial);
}

static void add_to_tar(FILE *tar, const char *name, cuimg_loader_input contents) {
    enum { BLOCK = 512, SIZE_AT = 124, SUM_AT = 148 };
    static const char PADDING[BLOCK];
    char header[BLOCK] = {0};
    snprintf(header, SIZE_AT, "%s", name);
    snprintf(header + SIZE_AT, 12, "%011o", (unsigned)contents.size);
    memcpy(header + SUM_AT, "        0", 10);
    memcpy(header + 257, "ustar\00000", 9);
    unsigned sum = 0;
    for (int i = 0; i < BLOCK; i++)
        sum += (uint8_t)header[i];
    snprintf(header + SUM_AT, 8, "%06o", sum);
    assert_true(fwrite(header, BLOCK, 1, tar) && fwrite(contents.data, contents.size, 1, tar));
    assert_int_equal(fwrite(PADDING, 1, -contents.size % BLOCK, tar), -contents.size % BLOCK);
}

static void an_archive_gives_the_batches_that_its_files_do(void **state) {
    struct trial trial = {.options = {.batch_size = 2, .shuffle = true}, .is_random = true};
    add_mixed_files(&trial, 4);
    static const char *const NAMES[] = {"a.pgm", "b.png", "c.ppm", "d.jpg"};
    FILE *tar = fopen("set.tar", "wb");
    for (int i = 0; i < trial.count; i++)
        add_to_tar(tar, NAMES[i], trial.inputs[i]);
    assert_true(fwrite((char[1024]){0}, 1024, 1, tar) && fclose(tar) == 0);
    start_trial(&trial, STEPS);
    const struct pass expected = run_whole_epoch(&trial, 0);
    assert_true(
        cuimg_loader_set_items(trial.loader, &(cuimg_loader_input){.path = "set.tar"}, 1, NULL));
    const struct pass pass = run_whole_epoch(&trial, 0);
    assert_true(same_pass(&pass, &expected));
    char path[CUIMG_PATH_SIZE];
    assert_string_equal(cuimg_loader_item_path(trial.loader, 1, path), "set.tar/b.png");
    end_trial(&trial);
}

static void warnings_name_their_item(void **state) {
    struct trial trial = {0};
    add_file(&trial, (cuimg_shape){8, 8, 1, CUIMG_U8, 0}, "jpg");
    const uint8_t *whole = trial.inputs[0].data;
    const size_t size = trial.inputs[0].size, head = 4 + (size_t)(whole[4] << 8 | whole[5]);
    uint8_t odd[1024] = {0}; /* with stray bytes after the first segment */
    assert_true(size + 2 <= sizeof odd);
    memcpy(odd, whole, head);
    memcpy(odd + head + 2, whole + head, size - head);
    start_trial(&trial, "copy");
    const cuimg_loader_input inputs[] = {trial.inputs[0], {NULL, odd, size + 2}};
    assert_true(cuimg_loader_set_items(trial.loader, inputs, 2, NULL));
    cuimg_loader_begin(trial.loader, 0);
    cuimg_minibatch batch;
    cuimg_loader_remark remark;
    assert_int_equal(cuimg_loader_next(trial.loader, -1, &batch, NULL), CUIMG_LOADED_BATCH);
    assert_true(cuimg_loader_take_remark(trial.loader, &remark) && remark.kind &&
                remark.index == 1);
    assert_memory_equal(remark.error.message, "item 1: ", 8);
    assert_false(cuimg_loader_take_remark(trial.loader, &remark));
    cuimg_tensor_free(&batch.images);
    end_trial(&trial);
}

static void epochs_can_be_left_at_any_time_and_batches_outlive_the_loader(void **state) {
    struct trial trial = {.options = {.threads = 3, .batch_size = 4, .shuffle = true}};
    add_mixed_files(&trial, 60);
    start_trial(&trial, STEPS);
    const struct pass whole = run_whole_epoch(&trial, 3);
    cuimg_minibatch batch;
    for (int round = 0; round < 40; round++) {
        cuimg_loader_begin(trial.loader, (uint64_t)round % 3);
        for (int i = 0; i < round % 4; i++)
            if (cuimg_loader_next(trial.loader, round % 5 ? -1 : 0, &batch, NULL) ==
                CUIMG_LOADED_BATCH)
                cuimg_tensor_free(&batch.images);
        if (round % 7 == 0)
            assert_true(cuimg_loader_set_items(trial.loader, trial.inputs, trial.count, NULL));
    }
    cuimg_loader_begin(trial.loader, 2);
    assert_int_equal(cuimg_loader_next(trial.loader, -1, &batch, NULL), CUIMG_LOADED_BATCH);
    const int64_t index = batch.indices[3];
    cuimg_tensor kept = cuimg_tensor_share(&batch.images);
    cuimg_tensor_free(&batch.images);
    const struct pass again = run_whole_epoch(&trial, 3);
    assert_true(same_pass(&whole, &again));
    start_trial(&trial, STEPS);
    check_item(&trial, &kept, kept.data, 3, index);
    cuimg_tensor_free(&kept);
    end_trial(&trial);
}

static void wrong_options_are_refused(void **state) {
    const cuimg_loader_options wrong[] = {
        {.batch_size = -1},
        {.shard = 1},
        {.shard = 2, .shard_count = 2},
        {.threads = -1},
        {.device = (cuimg_device)9},
        {.element = (cuimg_element)9},
        {.mean_count = 1},
        {.element = CUIMG_ELEMENT_F32, .load.labels = true},
        {.element = CUIMG_ELEMENT_F32, .std_count = 1},
        {.element = CUIMG_ELEMENT_F32, .mean_count = 5},
        {.element = CUIMG_ELEMENT_F32, .mean_count = 1, .mean = {NAN}},
        {.element = CUIMG_ELEMENT_F32, .mean_count = 3, .std_count = 2, .std = {1, 1}}};
    cuimg_filter *filter = cuimg_filter_parse("copy", NULL);
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        cuimg_error error;
        assert_null(cuimg_loader_create(filter, &wrong[i], &error));
        assert_int_equal(error.status, CUIMG_ERROR_USAGE);
    }
    cuimg_filter_free(filter);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(elements_follow_their_definitions),
        cmocka_unit_test(batches_come_in_order_and_the_last_is_short),
        cmocka_unit_test(shuffling_gives_every_order_equally_often),
        cmocka_unit_test(only_the_seed_the_epoch_and_the_item_decide),
        cmocka_unit_test(skipped_items_are_listed_and_the_batch_is_filled_from_the_next),
        cmocka_unit_test(shards_have_equal_lengths_whatever_is_skipped),
        cmocka_unit_test(the_first_bad_item_ends_the_epoch_after_the_batches_before_it),
        cmocka_unit_test(unequal_results_name_the_item_and_the_step),
        SCRATCH_TEST(paths_directories_and_bytes_keep_their_order),
        SCRATCH_TEST(an_archive_gives_the_batches_that_its_files_do),
        cmocka_unit_test(warnings_name_their_item),
        cmocka_unit_test(epochs_can_be_left_at_any_time_and_batches_outlive_the_loader),
        cmocka_unit_test(wrong_options_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
