/* An output file that appears whole or not at all. */
#pragma once

#include "core/sink.h"
#include "core/timing.h"

enum replacement {
    REPLACE_NOTHING, /* but an empty file, such as mktemp makes */
    REPLACE_FILE,
    REPLACE_INPUT, /* the file is the only copy, so the new one must reach the disk first */
};

/* "-" is standard output. A device or a pipe is written to, and a link is followed. Nothing is
 * opened before the first write. */
struct output {
    struct sink sink;
    const char *path; /* must outlive the output */
    enum replacement replacement;
    struct timing *timing;
    struct open_output *open;
};

struct output output_to(const char *path, enum replacement replacement, struct timing *timing);

/* One of the two ends every output. A commit that fails has discarded it. */
bool output_commit(struct output *output, cuimg_error *error);
void output_discard(struct output *output);

/* Creates the directories above `path` that are missing. */
bool create_parents(const char *path, cuimg_error *error);
