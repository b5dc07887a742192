/* A file that several threads load. */
#include <string.h>
#include <zlib.h>

#include "core/input.h"
#include "core/scramble.h"
#include "tests/unit/scratch_folder.h"

/* The first is loaded when it is opened, and the second only later. */
enum { SMALL = (2 << 20) + 5, LARGE = (16 << 20) + 11 };

static cuimg_error error;
static struct pool *pool;
static uint64_t words[LARGE / sizeof(uint64_t) + 1];

static uint64_t add_to_crc(uint64_t crc, const void *data, size_t size) {
    return crc32_z(crc, data, size);
}

static void write_words(size_t size) {
    FILE *file = fopen("in", "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(words, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

/* The file is cut at `end` once it is open. */
static void expect_loaded(const char *path, size_t first, size_t end) {
    const uint8_t *expected = (const uint8_t *)words + first;
    struct buffer buffer = {0};
    struct input input;
    assert_true(input_open_digested(&input, path, &buffer, add_to_crc, pool, &error));
    assert_int_equal(truncate("in", (off_t)end), 0);
    assert_true(input_load(&input, &error));
    assert_int_equal(input.size, end - first);
    assert_true(memcmp(input.loaded.data, expected, end - first) == 0);
    assert_int_equal(input.digest, add_to_crc(0, expected, end - first));
    buffer_free(&buffer);
}

static void loads_all_that_is_there(void **state) {
    write_words(LARGE);
    expect_loaded("in", 0, LARGE);
    expect_loaded("in", 0, SMALL);
    expect_loaded("in", 0, SMALL);
}

static void takes_standard_input_from_where_it_stands_to_its_end(void **state) {
    write_words(SMALL);
    assert_non_null(freopen("in", "rb", stdin));
    for (off_t first = 0; first < 2; first++) {
        assert_int_equal(lseek(STDIN_FILENO, first, SEEK_SET), first);
        expect_loaded(NULL, (size_t)first, SMALL);
        assert_int_equal(lseek(STDIN_FILENO, 0, SEEK_CUR), SMALL);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(loads_all_that_is_there),
        SCRATCH_TEST(takes_standard_input_from_where_it_stands_to_its_end),
    };
    for (size_t i = 0; i < COUNT_OF(words); i++)
        words[i] = scramble(i);
    pool = pool_create(7, &error);
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    pool_destroy(pool);
    return failures;
}
