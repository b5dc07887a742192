#include "storage/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "core/chunked_loop.h"
#include "formats/format.h"

enum entry_kind { ENTRY_NO_FILE, ENTRY_OTHER, ENTRY_IMAGE, ENTRY_DIRECTORY };

/* The entries that the directory itself says too little about. */
struct unclassified {
    int directory;
    struct names names;
    uint8_t *kinds;
    struct names others; /* of those, the files that are taken without being images */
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
        return errno == ENOENT ? ENTRY_NO_FILE : ENTRY_IMAGE;
    if (S_ISDIR(status.st_mode))
        return ENTRY_DIRECTORY;
    if (S_ISLNK(status.st_mode) && fstatat(directory, name, &status, 0) != 0)
        return has_image_extension(name) ? ENTRY_IMAGE : ENTRY_NO_FILE;
    if (!S_ISREG(status.st_mode))
        return ENTRY_NO_FILE;
    return has_image_extension(name) || starts_like_an_image(directory, name) ? ENTRY_IMAGE
                                                                              : ENTRY_OTHER;
}

bool is_other_file(const char *path) {
    return examine(AT_FDCWD, path) == ENTRY_OTHER;
}

static void classify_one(void *context, int64_t index) {
    const struct unclassified *unknown = context;
    unknown->kinds[index] = (uint8_t)examine(unknown->directory, name_at(&unknown->names, index));
}

static bool classify_all(struct folder *folder, struct unclassified *unknown, struct pool *pool,
                         cuimg_error *error) {
    const int64_t count = names_count(&unknown->names);
    unknown->kinds = allocate((size_t)count, 1, error);
    if (!unknown->kinds)
        return false;
    pool_for_chunked(pool, count, classify_one, unknown);
    bool ok = true;
    for (int64_t i = 0; ok && i < count; i++) {
        const enum entry_kind kind = unknown->kinds[i];
        const char *name = name_at(&unknown->names, i);
        if (kind == ENTRY_NO_FILE || (kind == ENTRY_OTHER && !folder->selection->others))
            folder->files.passed_over++;
        else
            ok = names_add(kind == ENTRY_DIRECTORY ? &folder->directories : &folder->files.names,
                           name, error) &&
                 (kind != ENTRY_OTHER || names_add(&unknown->others, name, error));
    }
    free(unknown->kinds);
    return ok;
}

static bool sort_files(struct selected *files, const struct names *others, cuimg_error *error) {
    const size_t count = (size_t)names_count(&files->names);
    uint8_t *is_other = allocate_zeroed(count, 1, error);
    if (!is_other)
        return false;
    names_sort(&files->names);
    for (int64_t i = 0; i < names_count(others); i++)
        is_other[names_find(&files->names, name_at(others, i))] = true;
    files->is_other = (struct buffer){is_other, count, count};
    return true;
}

static bool read_entries(struct folder *folder, struct unclassified *unknown, DIR *directory,
                         cuimg_error *error) {
    for (int64_t unnoticed = 0;;) {
        errno = 0;
        const struct dirent *entry = readdir(directory);
        if (!entry || unnoticed == NAMES_PER_NOTICE) {
            const int cause = errno;
            notice_names(folder->selection, unnoticed);
            unnoticed = 0;
            errno = cause;
        }
        if (!entry)
            return errno == 0 || fail_errno(error, "cannot read");
        if (entry->d_name[0] == '.' ||
            is_left_out(folder->selection, folder->prefix, folder->root_length, entry->d_name))
            continue;
        const bool is_image = entry->d_type != DT_DIR && has_image_extension(entry->d_name);
        unnoticed += is_image;
        struct names *names = entry->d_type == DT_DIR               ? &folder->directories
                              : entry->d_type == DT_REG && is_image ? &folder->files.names
                                                                    : &unknown->names;
        if (!names_add(names, entry->d_name, error))
            return false;
    }
}

bool read_folder(struct folder *folder, int base, const char *path, struct pool *pool,
                 cuimg_error *error) {
    const int descriptor = openat(base, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *directory = descriptor < 0 ? NULL : fdopendir(descriptor);
    if (!directory) {
        error_from_errno(error, "cannot open");
        if (descriptor >= 0)
            close(descriptor);
        return false;
    }
    struct unclassified unknown = {.directory = dirfd(directory)};
    const bool ok = read_entries(folder, &unknown, directory, error) &&
                    classify_all(folder, &unknown, pool, error) &&
                    sort_files(&folder->files, &unknown.others, error);
    closedir(directory);
    names_free(&unknown.names);
    names_free(&unknown.others);
    names_sort(&folder->directories);
    return ok;
}
