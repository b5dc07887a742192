/* An archive as a tree: a pass lists its members and proves it whole, and each is fetched later.
 * No descriptor is kept in between, so a run can have any number of archives. */
#pragma once

#include <pthread.h>

#include "storage/archive/reader.h"
#include "storage/blob.h"
#include "storage/fingerprint.h"
#include "storage/selection.h"

/* Where the extension of an archive starts, such as ".tar.gz" or ".zip"; or NULL. */
const char *archive_extension(const char *path);

/* Copies of members that could else be read only in order. Archives share it, and so take one
 * descriptor. */
struct unpacked {
    struct blob blob;
    pthread_mutex_t lock; /* for appending */
};

struct members {
    /* Set these, and leave the rest zero. What they point to must outlive the members. */
    const char *path;
    struct unpacked *unpacked;
    bool unpack_all; /* and not only those that hard links lead back to */

    uint64_t stamp;
    bool settled;
    struct buffer list;
};

/* Lists the members in their order, under names that stay inside any directory. A hard link is a
 * copy of the member that it names. `prefix` is the path and a slash. `members` is to be freed even
 * after a failure. */
bool members_list(struct members *members, const char *prefix, const struct selection *selection,
                  struct selected *files, cuimg_error *error);
void members_free(struct members *members);

/* Whether fetching it needs a cursor that has not passed it, or else takes long. */
bool member_is_in_order(const struct members *members, int64_t index);

/* A place in some archive, for one thread at a time. All zero is none. */
struct member_cursor {
    const struct members *members;
    struct archive_reader *reader;
    uint64_t position;
};

void member_cursor_close(struct member_cursor *cursor);

/* Fills an empty blob, which is to be freed even after a failure. The cursor may be NULL. Fails if
 * the archive has changed since it was listed. */
bool member_fetch(const struct members *members, int64_t index, struct member_cursor *cursor,
                  struct blob *blob, cuimg_error *error);

/* Stands for a stamp of its own. */
uint64_t member_stamp(const struct members *members, int64_t index);
/* Quick in any order. */
bool member_digest(const struct members *members, int64_t index, uint64_t *digest,
                   cuimg_error *error);
