/* A loader that skips bad items must not skip good ones for which the machine lacks something. */
#include <archive.h>
#include <archive_entry.h>
#include <sys/resource.h>

#include "storage/blob.h"
#include "tests/unit/loader_trial.h"
#include "tests/unit/scratch_folder.h"

static void write_compressed_tar(const char *path, size_t member_size) {
    struct archive *tar = archive_write_new();
    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_pathname(entry, "a.pgm");
    archive_entry_set_filetype(entry, AE_IFREG);
    archive_entry_set_size(entry, (la_int64_t)member_size);
    assert_true(archive_write_set_format_gnutar(tar) == ARCHIVE_OK &&
                archive_write_add_filter_gzip(tar) == ARCHIVE_OK &&
                archive_write_open_filename(tar, path) == ARCHIVE_OK &&
                archive_write_header(tar, entry) == ARCHIVE_OK);
    assert_int_equal(archive_write_free(tar), ARCHIVE_OK); /* fills the member with zeros */
    archive_entry_free(entry);
}

static void no_room_to_unpack_an_archive(void **state) {
    write_compressed_tar("set.tgz", BLOB_MEMORY_BYTES + 1);
    struct trial trial = {.options = {.skip_errors = true}};
    start_trial(&trial, "copy");
    setenv("TMPDIR", "absent", true);
    cuimg_error error;
    assert_false(
        cuimg_loader_set_items(trial.loader, &(cuimg_loader_input){.path = "set.tgz"}, 1, &error));
    unsetenv("TMPDIR");
    assert_non_null(strstr(error.message, "absent: cannot write a temporary file"));
    end_trial(&trial);
}

static void no_descriptor_to_open_a_file(void **state) {
    struct trial trial = {.options = {.threads = 1, .skip_errors = true, .single_epoch = true},
                          .count = 1};
    trial.inputs[0].path = "a.pgm";
    assert_int_equal(fclose(fopen("a.pgm", "w")), 0);
    start_trial(&trial, "copy");
    assert_int_equal(run_whole_epoch(&trial, 0).skipped_count, 1);
    struct rlimit old;
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &old), 0);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, old.rlim_max}), 0);
    const struct pass pass = run_epoch(&trial, 5);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &old), 0);
    assert_true(pass.outcome == CUIMG_LOADED_ERROR && pass.skipped_count == 0);
    end_trial(&trial);
}

int main(void) {
    const struct CMUnitTest tests[] = {SCRATCH_TEST(no_room_to_unpack_an_archive),
                                       SCRATCH_TEST(no_descriptor_to_open_a_file)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
