#include "storage/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "storage/fingerprint.h"
#include "storage/system.h"

#define HIDDEN_PREFIX ".cuimg-draft-"

/* The drafts that have hidden names. Giving or using one holds `naming` shared, so that
 * abandon_drafts() can wait until the list and the file system agree. */
static pthread_rwlock_t naming = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, draft) named;

static atomic_bool nameless_possible;

static void look_for_descriptors(void) {
    nameless_possible = access(DESCRIPTORS, X_OK) == 0;
}

static bool link_nameless(const struct draft *draft, const char *path) {
    char source[DESCRIPTOR_PATH_BYTES];
    return linkat(AT_FDCWD, descriptor_path(draft->descriptor, source), AT_FDCWD, path,
                  AT_SYMLINK_FOLLOW) == 0;
}

size_t draft_path_start(const char *path, char start[PATH_MAX]) {
    const char *name = last_component(path);
    snprintf(start, PATH_MAX, "%.*s" HIDDEN_PREFIX "%" PRIx64 "-", (int)(name - path), path,
             hash_path(name));
    return strlen(start);
}

static bool choose_hidden_path(struct draft *draft, const char *path) {
    const size_t length = draft_path_start(path, draft->hidden_path), room = PATH_MAX - length;
    const int more = snprintf(draft->hidden_path + length, room, "%" PRIx64, unique_number());
    errno = ENAMETOOLONG;
    return (size_t)more < room;
}

/* Creates the file under a hidden name beside `path`, or links it there if it is open. */
static bool give_hidden_name(struct draft *draft, const char *path, mode_t mode) {
    pthread_rwlock_rdlock(&naming);
    bool ok = choose_hidden_path(draft, path);
    if (ok && draft->descriptor >= 0) {
        ok = link_nameless(draft, draft->hidden_path);
    } else if (ok) {
        draft->descriptor = open(draft->hidden_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        ok = draft->descriptor >= 0;
    }
    if (ok) {
        pthread_mutex_lock(&list_lock);
        LIST_INSERT_HEAD(&named, draft, link);
        pthread_mutex_unlock(&list_lock);
    } else {
        draft->hidden_path[0] = '\0';
    }
    pthread_rwlock_unlock(&naming);
    return ok;
}

static void forget_hidden_name(struct draft *draft) {
    pthread_mutex_lock(&list_lock);
    LIST_REMOVE(draft, link);
    pthread_mutex_unlock(&list_lock);
    draft->hidden_path[0] = '\0';
}

bool draft_open(struct draft *draft, const char *path, mode_t mode) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, look_for_descriptors);
    draft->descriptor = -1;
    draft->hidden_path[0] = '\0';
    if (nameless_possible) {
        char directory[PATH_MAX];
        parent_of(path, directory);
        draft->descriptor = open(directory, O_WRONLY | O_TMPFILE | O_CLOEXEC, mode);
        if (draft->descriptor >= 0)
            return true;
        if (errno == EOPNOTSUPP || errno == EISDIR)
            nameless_possible = false;
    }
    return give_hidden_name(draft, path, mode);
}

/* A network file system may report a failed write only on closing. */
static bool close_under_hidden_name(struct draft *draft, const char *path) {
    if (!draft->hidden_path[0] && !give_hidden_name(draft, path, 0))
        return false;
    const int descriptor = draft->descriptor;
    draft->descriptor = -1;
    return descriptor < 0 || close(descriptor) == 0;
}

bool draft_publish(struct draft *draft, const char *path) {
    if (!draft->hidden_path[0])
        return link_nameless(draft, path);
    if (!close_under_hidden_name(draft, path) ||
        !rename_without_replacing(draft->hidden_path, path))
        return false;
    forget_hidden_name(draft);
    return true;
}

static bool exchange(const struct draft *draft, const char *path) {
    return renameat2(AT_FDCWD, draft->hidden_path, AT_FDCWD, path, RENAME_EXCHANGE) == 0;
}

/* A move changes the time of status, and so the stamp. */
static bool is_same_but_moved(const char *path, const struct stat *old) {
    struct stat now;
    return lstat(path, &now) == 0 && same_file(&now, old) && now.st_size == old->st_size &&
           memcmp(&now.st_mtim, &old->st_mtim, sizeof now.st_mtim) == 0;
}

/* An exchange leaves no moment in which a file could be saved there and be lost: what comes out
 * can be looked at, and put back. draft_close() then removes whichever has lost. */
static bool replace_unchanged(struct draft *draft, const char *path, const struct stat *old) {
    struct stat now;
    if (lstat(path, &now) == 0 && stamp_of(&now) == stamp_of(old)) {
        if (!exchange(draft, path))
            return rename(draft->hidden_path, path) == 0;
        if (is_same_but_moved(draft->hidden_path, old))
            return true;
        if (!exchange(draft, path) && rename(draft->hidden_path, path) != 0)
            forget_hidden_name(draft);
    }
    errno = EEXIST;
    return false;
}

bool draft_replace(struct draft *draft, const char *path, const struct stat *old) {
    if (!close_under_hidden_name(draft, path))
        return false;
    pthread_rwlock_rdlock(&naming);
    const bool ok = replace_unchanged(draft, path, old);
    pthread_rwlock_unlock(&naming);
    return ok;
}

static bool copy_to(int from, const char *path, bool replace) {
    const int to =
        open(path, O_WRONLY | O_CLOEXEC | (replace ? O_TRUNC : O_CREAT | O_EXCL), DEFFILEMODE);
    if (to < 0)
        return false;
    const bool copied = copy_rest(from, to);
    if (close(to) == 0 && copied)
        return true;
    const int cause = errno;
    unlink(path);
    errno = cause;
    return false;
}

bool draft_copy(const struct draft *draft, const char *path, bool replace) {
    const int from = open(draft->hidden_path, O_RDONLY | O_CLOEXEC);
    if (from < 0)
        return false;
    struct draft marker = {.descriptor = -1};
    bool ok =
        give_hidden_name(&marker, path, DEFFILEMODE) && close_under_hidden_name(&marker, path);
    pthread_rwlock_rdlock(&naming);
    ok = ok && copy_to(from, path, replace);
    pthread_rwlock_unlock(&naming);
    const int cause = errno;
    draft_close(&marker);
    close(from);
    errno = cause;
    return ok; /* NOLINT(clang-analyzer-core.StackAddressEscape): draft_close() unlists it */
}

void draft_close(struct draft *draft) {
    if (draft->descriptor >= 0)
        close(draft->descriptor);
    if (draft->hidden_path[0]) {
        unlink(draft->hidden_path);
        forget_hidden_name(draft);
    }
}

void abandon_drafts(void) {
    pthread_rwlock_wrlock(&naming);
    pthread_mutex_lock(&list_lock);
    for (const struct draft *draft = LIST_FIRST(&named); draft; draft = LIST_NEXT(draft, link))
        unlink(draft->hidden_path);
}

bool is_draft_name(const char *name) {
    return strncmp(name, HIDDEN_PREFIX, strlen(HIDDEN_PREFIX)) == 0;
}
