/* A file that is being written, and gets its name only when it is whole.
 *
 * Where the file system allows, a draft has no name at all, and so vanishes with its process.
 * Elsewhere, and for an instant when it replaces a file, it has a hidden one. */
#pragma once

#include "core/path.h"

struct draft {
    int descriptor;
    char hidden_path[PATH_MAX]; /* or empty */
    struct draft *previous, *next;
};

/* These two fail as system calls do, with errno. */
bool draft_open(struct draft *draft, const char *path, mode_t mode);
/* Without `replace`, fails with EEXIST if the path is taken, and can then be tried again. */
bool draft_publish(struct draft *draft, const char *path, bool replace);

/* Removes the draft, unless it was published. Does nothing after a failed draft_open(). */
void draft_close(struct draft *draft);

/* For a process that is about to die: removes all drafts, and stalls threads that want more. */
void abandon_drafts(void);

/* For clearing up after a process that was killed: whether a directory's entry is a draft, and
 * if so, the hash_path() of the name that it was to get. */
bool is_draft_name(const char *name, uint64_t *final_name_hash);
