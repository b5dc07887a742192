#include "run/record/origin.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "core/path.h"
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

bool origins_begin(struct origins *origins, const char *directory) {
    return find_real_directory(directory, origins->base);
}

static struct origin origin_of_directory(const char *base, const char *input) {
    char parent[PATH_MAX], real[PATH_MAX];
    parent_of(input, parent);
    if (!find_real_directory(parent, real))
        return (struct origin){unique_number(), unique_number()};
    size_t shared = 0;
    for (size_t i = 0; base[i] && base[i] == real[i]; i++)
        if (base[i] == '/')
            shared = i + 1;
    uint64_t up = 0;
    for (const char *slash = base + shared; (slash = strchr(slash, '/')); slash++)
        up = digest_bytes(up, "../", strlen("../"));
    return (struct origin){digest_bytes(0, real, strlen(real)),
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
        directory = (struct known_directory){path, origin_of_directory(origins->base, input)};
        pthread_mutex_lock(&origins->lock);
        *place = directory;
        pthread_mutex_unlock(&origins->lock);
    }
    return (struct origin){digest_bytes(directory.origin.absolute, name, strlen(name)),
                           digest_bytes(directory.origin.relative, name, strlen(name))};
}
