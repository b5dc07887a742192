#include "storage/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define HIDDEN_PREFIX ".cuimg-draft-"
#define DESCRIPTORS "/proc/self/fd"

/* The drafts that have hidden names. Giving one holds `naming` shared, so that abandon_drafts()
 * can wait until the list and the file system agree. */
static pthread_rwlock_t naming = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
static struct draft named = {.previous = &named, .next = &named};

static atomic_bool nameless_possible;

static void look_for_descriptors(void) {
    nameless_possible = access(DESCRIPTORS, X_OK) == 0;
}

static bool link_nameless(const struct draft *draft, const char *path) {
    char source[sizeof DESCRIPTORS "/2147483647"];
    snprintf(source, sizeof source, DESCRIPTORS "/%u", (unsigned)draft->descriptor);
    return linkat(AT_FDCWD, source, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

static bool choose_hidden_path(struct draft *draft, const char *path) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    const char *name = last_component(path);
    const int length =
        snprintf(draft->hidden_path, PATH_MAX, "%.*s" HIDDEN_PREFIX "%" PRIx64 "-%x-%lx",
                 (int)(name - path), path, hash_path(name), (unsigned)getpid(), now.tv_nsec);
    errno = ENAMETOOLONG;
    return length < PATH_MAX;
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
        draft->previous = &named;
        draft->next = named.next;
        named.next->previous = draft;
        named.next = draft;
        pthread_mutex_unlock(&list_lock);
    } else {
        draft->hidden_path[0] = '\0';
    }
    pthread_rwlock_unlock(&naming);
    return ok;
}

static void forget_hidden_name(struct draft *draft) {
    pthread_mutex_lock(&list_lock);
    draft->previous->next = draft->next;
    draft->next->previous = draft->previous;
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

static bool rename_without_replacing(const char *from, const char *to) {
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0)
        return true;
    if (errno != EINVAL && errno != ENOSYS)
        return false;
    /* NFS takes no flags, but has links. */
    if (link(from, to) == 0) {
        unlink(from);
        return true;
    }
    /* A mounted bucket has neither, which leaves looking first. */
    if (errno == EEXIST || faccessat(AT_FDCWD, to, F_OK, AT_SYMLINK_NOFOLLOW) == 0) {
        errno = EEXIST;
        return false;
    }
    return rename(from, to) == 0;
}

bool draft_publish(struct draft *draft, const char *path, bool replace) {
    if (!draft->hidden_path[0] && !replace)
        return link_nameless(draft, path);
    if (!draft->hidden_path[0] && !give_hidden_name(draft, path, 0))
        return false;
    /* A network file system may report a failed write only now. */
    const int descriptor = draft->descriptor;
    draft->descriptor = -1;
    if (descriptor >= 0 && close(descriptor) != 0)
        return false;
    const bool ok = replace ? rename(draft->hidden_path, path) == 0
                            : rename_without_replacing(draft->hidden_path, path);
    if (ok)
        forget_hidden_name(draft);
    return ok;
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
    for (const struct draft *draft = named.next; draft != &named; draft = draft->next)
        unlink(draft->hidden_path);
}

bool is_draft_name(const char *name, uint64_t *final_name_hash) {
    if (strncmp(name, HIDDEN_PREFIX, strlen(HIDDEN_PREFIX)) != 0)
        return false;
    char *end;
    *final_name_hash = strtoull(name + strlen(HIDDEN_PREFIX), &end, 16);
    return *end == '-';
}
