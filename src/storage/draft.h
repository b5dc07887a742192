/* A file that is being written, and gets its name only when it is whole.
 *
 * Where the file system allows, a draft has no name at all, and so vanishes with its process.
 * Elsewhere, and for an instant when it replaces a file, it has a hidden one. */
#pragma once

#include <sys/queue.h>

#include "core/path.h"

struct draft {
    int descriptor;
    char hidden_path[PATH_MAX]; /* or empty */
    LIST_ENTRY(draft) link;
};

/* These four fail as system calls do, with errno. */
bool draft_open(struct draft *draft, const char *path, mode_t mode);
/* Fails with EEXIST if the path is taken, and can then be tried again. */
bool draft_publish(struct draft *draft, const char *path);
/* Takes the place of the file that `old` describes. Fails with EEXIST if that has changed. */
bool draft_replace(struct draft *draft, const char *path, const struct stat *old);
/* For when either has failed with lacks_rename(). A process that is killed meanwhile leaves a part
 * of the draft at the path, and as a sign of that a second, empty draft. */
bool draft_copy(const struct draft *draft, const char *path, bool replace);

/* Removes the draft, unless it was published. Does nothing after a failed draft_open(). */
void draft_close(struct draft *draft);

/* For a process that is about to die: removes all drafts, and stalls threads that want more. */
void abandon_drafts(void);

/* For clearing up after a process that was killed. */
bool is_draft_name(const char *name);
/* How the hidden paths of the drafts for `path` start. Returns the length of that. */
size_t draft_path_start(const char *path, char start[PATH_MAX]);
