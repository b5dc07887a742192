#include "run/record/origin.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "core/path.h"
#include "run/record/files.h"
#include "storage/system.h"

/* The time of realpath() grows with the square of the depth, so the kernel is asked first. */
static bool find_real_path(const char *path, char real[PATH_MAX]) {
    const int descriptor = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    char link[DESCRIPTOR_PATH_BYTES];
    const ssize_t length = readlink(descriptor_path(descriptor, link), real, PATH_MAX - 1);
    close(descriptor);
    if (length > 0)
        real[length] = '\0';
    return length > 0 || realpath(path, real);
}

static bool find_real_directory(const char *path, char real[PATH_MAX]) {
    if (!find_real_path(path, real))
        return false;
    const size_t length = strlen(real);
    if (length > 1 && length + 1 < PATH_MAX)
        memcpy(real + length, "/", sizeof "/");
    return true;
}

bool find_birth(const char *path, int64_t *birth) {
    struct statx status;
    if (statx(AT_FDCWD, path, 0, STATX_BTIME, &status) != 0 || !(status.stx_mask & STATX_BTIME))
        return false;
    *birth = nanoseconds_of((struct timespec){status.stx_btime.tv_sec, status.stx_btime.tv_nsec});
    return true;
}

bool origins_begin(struct origins *origins, const char *directory) {
    struct stat status;
    if (stat(directory, &status) != 0)
        return false;
    origins->device = status.st_dev;
    return find_real_directory(directory, origins->base);
}

/* Camera cards come and go at one mount point, with the same names and device number. What tells
 * them apart is when their directories were made. 0 on the record's own file system. */
static uint64_t volume_mark(const struct origins *origins, const char *directory) {
    struct stat status;
    int64_t birth;
    const bool elsewhere = stat(directory, &status) == 0 && status.st_dev != origins->device;
    return elsewhere && find_birth(directory, &birth) ? (uint64_t)birth : 0;
}

static struct origin origin_of_directory(const struct origins *origins, const char *input) {
    const char *base = origins->base;
    char parent[PATH_MAX], real[PATH_MAX];
    parent_of(input, parent);
    if (!find_real_directory(parent, real))
        return (struct origin){unique_number(), unique_number()};
    size_t shared = 0;
    for (size_t i = 0; base[i] && base[i] == real[i]; i++)
        if (base[i] == '/')
            shared = i + 1;
    const uint64_t mark = volume_mark(origins, real);
    uint64_t up = mark;
    for (const char *slash = base + shared; (slash = strchr(slash, '/')); slash++)
        up = digest_bytes(up, "../", strlen("../"));
    return (struct origin){digest_bytes(mark, real, strlen(real)),
                           digest_bytes(up, real + shared, strlen(real + shared))};
}

struct origin origin_of(struct origins *origins, const char *input) {
    const char *name = last_component(input);
    const uint64_t path = digest_bytes(0, input, (size_t)(name - input)) | 1;
    struct known_directory *place = &origins->known[path / 2 % COUNT_OF(origins->known)];
    pthread_mutex_lock(&origins->lock);
    struct known_directory directory = *place;
    pthread_mutex_unlock(&origins->lock);
    if (directory.path != path) {
        directory = (struct known_directory){path, origin_of_directory(origins, input)};
        pthread_mutex_lock(&origins->lock);
        *place = directory;
        pthread_mutex_unlock(&origins->lock);
    }
    return (struct origin){digest_bytes(directory.origin.absolute, name, strlen(name)),
                           digest_bytes(directory.origin.relative, name, strlen(name))};
}
