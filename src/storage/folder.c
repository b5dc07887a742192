#include "storage/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "core/chunked_loop.h"
#include "formats/format.h"

enum { NAMES_PER_NOTICE = 1024 };

enum entry_kind { ENTRY_OTHER, ENTRY_IMAGE, ENTRY_DIRECTORY };

/* The entries that the directory itself says too little about. */
struct doubts {
    int directory;
    struct names names;
    uint8_t *kinds;
};

static bool starts_like_an_image(int directory, const char *name) {
    const int descriptor = openat(directory, name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    /* After a passing failure it may yet be one, and must not be left out in silence. */
    if (descriptor < 0)
        return errno != EACCES && errno != ENOENT;
    uint8_t start[SIGNATURE_BYTES];
    const ssize_t size = read(descriptor, start, sizeof start);
    close(descriptor);
    return size < 0 || has_image_signature((struct bytes){start, (size_t)size});
}

static enum entry_kind examine(int directory, const char *name) {
    struct stat status;
    if (fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return errno == ENOENT ? ENTRY_OTHER : ENTRY_IMAGE;
    if (S_ISDIR(status.st_mode))
        return ENTRY_DIRECTORY;
    if (S_ISLNK(status.st_mode) && fstatat(directory, name, &status, 0) != 0)
        return has_image_extension(name) ? ENTRY_IMAGE : ENTRY_OTHER;
    const bool is_image = S_ISREG(status.st_mode) &&
                          (has_image_extension(name) || starts_like_an_image(directory, name));
    return is_image ? ENTRY_IMAGE : ENTRY_OTHER;
}

static void examine_doubt(void *context, int64_t index) {
    const struct doubts *doubts = context;
    doubts->kinds[index] = (uint8_t)examine(doubts->directory, name_at(&doubts->names, index));
}

static bool settle_doubts(struct folder *folder, struct doubts *doubts, struct pool *pool,
                          cuimg_error *error) {
    const int64_t count = names_count(&doubts->names);
    doubts->kinds = allocate((size_t)count, 1, error);
    if (!doubts->kinds)
        return false;
    pool_for_chunked(pool, count, examine_doubt, doubts);
    bool ok = true;
    for (int64_t i = 0; ok && i < count; i++) {
        if (doubts->kinds[i] == ENTRY_OTHER)
            folder->passed_over++;
        else
            ok = names_add(doubts->kinds[i] == ENTRY_IMAGE ? &folder->images : &folder->directories,
                           name_at(&doubts->names, i), error);
    }
    free(doubts->kinds);
    return ok;
}

static bool read_entries(struct folder *folder, struct doubts *doubts, DIR *directory,
                         struct walk_watcher *watcher, cuimg_error *error) {
    for (int64_t unnoticed = 0;;) {
        errno = 0;
        const struct dirent *entry = readdir(directory);
        if (watcher && (!entry || unnoticed == NAMES_PER_NOTICE)) {
            const int cause = errno;
            watcher->notice(watcher, unnoticed);
            unnoticed = 0;
            errno = cause;
        }
        if (!entry)
            return errno == 0 || fail_errno(error, "cannot read");
        if (entry->d_name[0] == '.')
            continue;
        const bool is_image = entry->d_type != DT_DIR && has_image_extension(entry->d_name);
        unnoticed += is_image;
        struct names *names = entry->d_type == DT_DIR               ? &folder->directories
                              : entry->d_type == DT_REG && is_image ? &folder->images
                                                                    : &doubts->names;
        if (!names_add(names, entry->d_name, error))
            return false;
    }
}

bool read_folder(struct folder *folder, int base, const char *path, struct walk_watcher *watcher,
                 struct pool *pool, cuimg_error *error) {
    *folder = (struct folder){0};
    const int descriptor = openat(base, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *directory = descriptor < 0 ? NULL : fdopendir(descriptor);
    if (!directory) {
        error_from_errno(error, "cannot open");
        if (descriptor >= 0)
            close(descriptor);
        return false;
    }
    struct doubts doubts = {.directory = dirfd(directory)};
    const bool ok = read_entries(folder, &doubts, directory, watcher, error) &&
                    settle_doubts(folder, &doubts, pool, error);
    closedir(directory);
    names_free(&doubts.names);
    names_sort(&folder->images);
    names_sort(&folder->directories);
    return ok;
}
