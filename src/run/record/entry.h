/* One line of the batch record; docs/resuming.md has the format.
 *
 * An entry states a fact about contents, such as "these bytes were made from those", which stays
 * true whatever becomes of the files. So the order of entries does not matter, records merge by
 * being put together, and an entry can be written before its file is. */
#pragma once

#include <limits.h>

#include "storage/fingerprint.h"

#define RECORD_NAME ".cuimg"
#define RECORD_TITLE "cuimg batch record 2\n"

enum entry_kind {
    ENTRY_MADE,     /* the output was made from the input */
    ENTRY_CHANGED,  /* likewise, in place, if perhaps under another extension */
    ENTRY_KEPT,     /* version 1 called the output up to date, which does not prove it cuimg's */
    ENTRY_RELEASED, /* another recipe's result, which this one was asked to change in place */
    ENTRY_DATED,    /* what a record of version 1 said; see dated.h */
    ENTRY_KIND_COUNT
};

/* Digests of where an input was: its real path, and the way to it from the record. */
struct origin {
    uint64_t absolute, relative;
};

struct record_entry {
    uint64_t recipe;
    struct origin origin;
    struct fingerprint input, output;
    uint64_t size;  /* of the output */
    uint64_t parts; /* how many outputs the input has */
    enum entry_kind kind;
    const char *name; /* of the output, from the record's directory */
    const char *part; /* what one of several outputs has before the extension of that name, or "" */
};

/* A name may be a path in which every byte is escaped. */
enum { MAX_ENTRY_BYTES = 3 * (PATH_MAX + NAME_MAX) + 256 };

/* Returns what it wrote to `line`. Texts are cut at the length of a path and of a name. */
struct bytes entry_format(const struct record_entry *entry, char line[MAX_ENTRY_BYTES]);

/* Takes a line, with room for a NUL in place of its end, and leaves the entry's texts in it. False
 * if the line is damaged. */
bool entry_parse(struct record_entry *entry, char *line, size_t length);
