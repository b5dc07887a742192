/* An output file that appears whole or not at all. Different threads may write different ones. */
#pragma once

#include "core/sink.h"
#include "core/timing.h"

enum replacement {
    REPLACE_NOTHING, /* but an empty file, such as mktemp makes */
    REPLACE_FILE,
    REPLACE_INPUT, /* the file is the only copy, so the new one must reach the disk first */
};

/* "-" is standard output. That, a device or a pipe is written to, on commit. A link is followed,
 * and a file that is replaced keeps its mode. Nothing is held before the first write. */
struct output {
    struct sink sink;
    const char *path; /* must outlive the output */
    enum replacement replacement;
    struct timing *timing;
    /* Either may be set before the first write. */
    bool creates_parents;
    bool seen_absent; /* saves looking at the path again before the commit */

    struct open_output *open;
};

struct output output_to(const char *path, enum replacement replacement, struct timing *timing);

/* One of the two ends every output, after which it can be written anew. A commit that fails has
 * discarded it. */
bool output_commit(struct output *output, cuimg_error *error);
void output_discard(struct output *output);
