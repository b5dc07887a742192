/* Reads records, of either version, into a table. */
#pragma once

#include <stdio.h>

#include "run/record/table.h"

enum record_version { RECORD_EMPTY, RECORD_DATED, RECORD_CURRENT, RECORD_UNKNOWN };

/* All zero, but for the table, is a reader of the table's own directory. */
struct record_reader {
    struct table *table;
    /* For the record of another directory: the way there from the table's and, if that leads up,
     * the way back. Each ends in a slash. */
    const char *way, *way_back;

    bool untidy;        /* merging would leave fewer files, or a later version */
    cuimg_error damage; /* about a line that could not be read; else CUIMG_OK */
};

/* A file that does not exist is empty. */
bool read_version(const char *path, enum record_version *version, cuimg_error *error);

/* Passes over a file of an unknown version. `path` is for messages. */
bool read_record_stream(struct record_reader *reader, FILE *stream, const char *path,
                        cuimg_error *error);
/* Fails with errno set too. */
bool read_record_file(struct record_reader *reader, const char *path, cuimg_error *error);

/* All of a directory's record. Misses no entry that was there before the call, whatever other runs
 * merge meanwhile. */
bool read_record(struct record_reader *reader, const char *directory, cuimg_error *error);
