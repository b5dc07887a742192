/* cmocka fixtures that run each test in an empty directory of its own. */
#pragma once

#include <dirent.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/path.h"
#include "tests/unit/unit.h"

#define SCRATCH_TEST(test) cmocka_unit_test_setup_teardown(test, enter_scratch, remove_scratch)

static inline int enter_scratch(void **state) {
    static char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/cuimg-test-XXXXXX", P_tmpdir);
    *state = mkdtemp(path);
    return *state ? chdir(path) : -1;
}

static inline int remove_entry(const char *path, const struct stat *status, int type,
                               struct FTW *place) {
    return remove(path);
}

static inline int remove_scratch(void **state) {
    enum { OPEN_DIRECTORIES = 8 };
    return chdir("/") || nftw(*state, remove_entry, OPEN_DIRECTORIES, FTW_DEPTH | FTW_PHYS);
}

/* Hidden ones too, but for . and .. */
static inline int count_entries(const char *path) {
    DIR *directory = opendir(path);
    int count = -2;
    while (directory && readdir(directory))
        count++;
    if (directory)
        closedir(directory);
    return count;
}
