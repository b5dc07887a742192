#include "core/resources.h"

#include <inttypes.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "core/path.h"

/* The number in a file's first or second word. NaN, which fmin() ignores, stands for no limit. */
static double read_limit(const char *group, const char *name, int word) {
    char path[PATH_MAX], text[64] = "";
    const bool fits = snprintf(path, sizeof path, "%s/%s", group, name) < PATH_MAX;
    FILE *file = fits ? fopen(path, "re") : NULL;
    if (!file)
        return NAN;
    char *next = fgets(text, sizeof text, file);
    fclose(file);
    long long number = 0;
    for (int i = 0; next && i <= word; i++)
        number = strtoll(next, &next, 10);
    return number > 0 ? (double)number : NAN;
}

typedef double limit_reader(const char *group, bool unified);

static double cpu_limit_of(const char *group, bool unified) {
    if (unified)
        return read_limit(group, "cpu.max", 0) / read_limit(group, "cpu.max", 1);
    return read_limit(group, "cpu.cfs_quota_us", 0) / read_limit(group, "cpu.cfs_period_us", 0);
}

static double memory_limit_of(const char *group, bool unified) {
    return read_limit(group, unified ? "memory.max" : "memory.limit_in_bytes", 0);
}

/* The least limit of the groups that hold the process, and of those above them. */
static double group_limit(const char *controller, limit_reader *limit_of) {
    static const char ROOT[] = "/sys/fs/cgroup";
    double least = NAN;
    FILE *groups = fopen("/proc/self/cgroup", "re");
    if (!groups)
        return least;
    /* Each line is "number:controllers:path", without controllers in the unified hierarchy. */
    for (char line[PATH_MAX / 2], group[PATH_MAX]; fgets(line, sizeof line, groups);) {
        char *rest = line;
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":");
        const char *path = strsep(&rest, "\n");
        if (!path || (*controllers && !strstr(controllers, controller)))
            continue;
        snprintf(group, sizeof group, "%s/%s%s", ROOT, controllers, path);
        for (; strlen(group) >= strlen(ROOT); parent_of(group, group))
            least = fmin(least, limit_of(group, !*controllers));
    }
    fclose(groups);
    return least;
}

static double address_space(void) {
    struct rlimit own;
    return getrlimit(RLIMIT_AS, &own) == 0 ? (double)own.rlim_cur : NAN;
}

int threads_that_fit(void) {
    enum { STACK_AND_HEAP_BYTES = 72 << 20 }; /* what glibc reserves for each */
    return (int)fmax(1, fmin(address_space() / 2 / STACK_AND_HEAP_BYTES, INT32_MAX));
}

int default_threads(void) {
    cpu_set_t allowed;
    const long cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                          ? CPU_COUNT(&allowed)
                          : sysconf(_SC_NPROCESSORS_ONLN);
    const double usable = fmin((double)cpus, ceil(group_limit("cpu", cpu_limit_of)));
    return (int)fmax(1, fmin(usable, threads_that_fit()));
}

uint64_t memory_limit(void) {
    const double physical = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    return (uint64_t)fmin(fmin(physical, address_space()), group_limit("memory", memory_limit_of));
}

bool check_memory(const char *what, uint64_t needed, cuimg_error *error) {
    /* Finding the limit takes several files, which is longer than a small image does. */
    enum { MIB = 1 << 20, ALWAYS_TRIED_BYTES = 64 * MIB };
    const uint64_t limit = needed > ALWAYS_TRIED_BYTES ? memory_limit() : ALWAYS_TRIED_BYTES;
    return needed <= limit || fail(error, CUIMG_ERROR_MEMORY,
                                   "%s needs %" PRIu64
                                   " MiB of memory, but this process can have only %" PRIu64 " MiB",
                                   what, (needed + MIB - 1) / MIB, limit / MIB);
}
