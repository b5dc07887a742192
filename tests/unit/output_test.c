/* Outputs on file systems that lack what a local one has, which stand-ins for libc's calls play. */
#undef _FORTIFY_SOURCE

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "core/input.h"
#include "storage/draft.h"
#include "storage/output.h"
#include "tests/unit/scratch_folder.h"

static enum { NO_NAMELESS_FILES, NO_RENAME_FLAGS, NO_LINKS, LACK_COUNT } lack;

static int refuse(int cause) {
    errno = cause;
    return -1;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
int open(const char *path, int flags, ...) {
    if ((flags & O_TMPFILE) == O_TMPFILE)
        return refuse(EOPNOTSUPP);
    return openat(AT_FDCWD, path, flags, DEFFILEMODE);
}

int renameat2(int from_directory, const char *from, int to_directory, const char *to,
              unsigned flags) {
    if (lack >= NO_RENAME_FLAGS)
        return refuse(EINVAL);
    return (int)syscall(SYS_renameat2, from_directory, from, to_directory, to, flags);
}

int link(const char *from, const char *to) {
    return lack >= NO_LINKS ? refuse(EPERM) : linkat(AT_FDCWD, from, AT_FDCWD, to, 0);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

/* More than an output holds back, so that writing it opens the draft. */
static uint8_t large[1 << 20];
static cuimg_error error;

static void begin_output(struct output *output, enum replacement replacement, char filling) {
    *output = output_to("result", replacement, NULL);
    memset(large, filling, sizeof large);
    assert_true(sink_write(&output->sink, large, sizeof large, &error));
}

static void assert_only_result_holds(char filling) {
    struct buffer contents = {0};
    assert_true(read_file("result", &contents, &error));
    memset(large, filling, sizeof large);
    assert_int_equal(contents.size, sizeof large);
    assert_memory_equal(contents.data, large, sizeof large);
    assert_int_equal(count_entries("."), 1);
    buffer_free(&contents);
}

static void of_two_writers_the_first_wins_unless_the_second_may_replace(void **state) {
    for (lack = 0; lack < LACK_COUNT; lack++) {
        struct output first, second, forced;
        begin_output(&first, REPLACE_NOTHING, 'a');
        begin_output(&second, REPLACE_NOTHING, 'b');
        assert_int_equal(count_entries("."), 2);
        assert_int_not_equal(access("result", F_OK), 0);
        assert_true(output_commit(&first, &error));
        assert_false(output_commit(&second, &error));
        assert_non_null(strstr(error.message, "exists"));
        assert_int_equal(error.remedy, CUIMG_REMEDY_OVERWRITE);
        assert_only_result_holds('a');

        begin_output(&forced, REPLACE_FILE, 'c');
        assert_true(output_commit(&forced, &error));
        assert_only_result_holds('c');
        assert_int_equal(unlink("result"), 0);
    }
}

static void only_the_file_that_was_there_at_first_is_replaced(void **state) {
    for (lack = 0; lack < LACK_COUNT; lack++) {
        struct output first, slow, quick;
        begin_output(&first, REPLACE_NOTHING, 'a');
        assert_true(output_commit(&first, &error));
        begin_output(&slow, REPLACE_INPUT, 'b');
        begin_output(&quick, REPLACE_INPUT, 'c');
        assert_true(output_commit(&quick, &error));
        assert_false(output_commit(&slow, &error));
        assert_non_null(strstr(error.message, "changed meanwhile"));
        assert_only_result_holds('c');
        assert_int_equal(unlink("result"), 0);
    }
}

static uint64_t digest_at_commit;

static bool note_digest(struct commit_hooks *hooks, uint64_t size, uint64_t digest,
                        cuimg_error *failure) {
    digest_at_commit = digest;
    return true;
}

static void ignore_status(struct commit_hooks *hooks, const struct stat *status) {
}

static void a_hook_gets_the_digest_of_a_file_whose_start_was_rewritten(void **state) {
    static const size_t SIZES[] = {8, 100000, sizeof large - 3};
    for (size_t i = 0; i < COUNT_OF(SIZES); i++) {
        struct output output = output_to("result", REPLACE_FILE, NULL);
        output.hooks = &(struct commit_hooks){note_digest, ignore_status};
        memset(large, 'a', sizeof large);
        assert_true(sink_write(&output.sink, "abc", 3, &error));
        assert_true(sink_write(&output.sink, large, SIZES[i], &error));
        assert_true(output.sink.rewrite_start(&output.sink, "new start", 9, &error));
        assert_true(output_commit(&output, &error));
        struct buffer contents = {0};
        assert_true(read_file("result", &contents, &error));
        assert_int_equal(contents.size, 3 + SIZES[i]);
        assert_memory_equal(contents.data, "new startaa", 11);
        assert_int_equal(digest_at_commit, digest_bytes(0, contents.data, contents.size));
        buffer_free(&contents);
    }
}

static void a_discarded_output_leaves_nothing(void **state) {
    struct output output;
    begin_output(&output, REPLACE_NOTHING, 'a');
    output_discard(&output);
    assert_int_equal(count_entries("."), 0);
}

static int entries_after_death(bool abandons) {
    const pid_t child = fork();
    if (child == 0) {
        struct output outputs[3];
        for (size_t i = 0; i < COUNT_OF(outputs); i++)
            begin_output(&outputs[i], REPLACE_NOTHING, 'a');
        output_discard(&outputs[1]);
        if (abandons)
            abandon_drafts();
        _exit(0);
    }
    assert_int_equal(waitpid(child, NULL, 0), child);
    return count_entries(".");
}

static void drafts_that_were_not_abandoned_can_be_recognised(void **state) {
    assert_int_equal(entries_after_death(true), 0);
    assert_int_equal(entries_after_death(false), 2);
    DIR *directory = opendir(".");
    int recognised = 0;
    char start[PATH_MAX];
    const size_t length = draft_path_start("result", start);
    for (const struct dirent *entry; directory && (entry = readdir(directory));)
        recognised += is_draft_name(entry->d_name) && strncmp(entry->d_name, start, length) == 0;
    if (directory)
        closedir(directory);
    assert_int_equal(recognised, 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(of_two_writers_the_first_wins_unless_the_second_may_replace),
        SCRATCH_TEST(only_the_file_that_was_there_at_first_is_replaced),
        SCRATCH_TEST(a_hook_gets_the_digest_of_a_file_whose_start_was_rewritten),
        SCRATCH_TEST(a_discarded_output_leaves_nothing),
        SCRATCH_TEST(drafts_that_were_not_abandoned_can_be_recognised),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
