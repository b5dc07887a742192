/* An output file that appears whole or not at all. Different threads may write different ones. */
#pragma once

#include "core/sink.h"
#include "core/timing.h"
#include "storage/fingerprint.h"

enum replacement {
    REPLACE_NOTHING, /* but an empty file, such as mktemp makes */
    REPLACE_FILE,
    REPLACE_INPUT, /* the file is the only copy, so the new one must reach the disk first */
};

/* "-" is standard output. That, a device or a pipe is written to, on commit. A link is followed,
 * and a file that is replaced keeps its attributes. Nothing is held before the first write. */
struct output {
    struct sink sink;
    const char *path; /* must outlive the output */
    enum replacement replacement;
    struct timing *timing;

    /* These may be set before the first write. */
    bool in_tree;      /* missing directories are created, and no pipe or device is opened */
    bool seen_absent;  /* saves looking at the path again before the commit */
    uint64_t replaces; /* the stamp of the only file that may be replaced, or NO_STAMP */
    struct commit_hooks *hooks;

    struct open_output *open;
};

/* Called before and after a file gets its name. */
struct commit_hooks {
    /* A failure keeps the file from getting it. */
    bool (*before)(struct commit_hooks *hooks, uint64_t size, uint64_t digest, cuimg_error *error);
    void (*after)(struct commit_hooks *hooks, const struct stat *status);
};

/* What may be replaced is the file that is at the path now, and only while it stays as it is. */
struct output output_to(const char *path, enum replacement replacement, struct timing *timing);

/* As stat(), but a link that leads nowhere is described itself. */
bool examine_output(const char *path, struct stat *status, bool *is_link);

/* One of the two ends every output, after which it can be written anew. A commit that fails has
 * discarded it. */
bool output_commit(struct output *output, cuimg_error *error);
void output_discard(struct output *output);
