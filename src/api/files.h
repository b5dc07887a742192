/* What loading, saving and filtering a file have in common. */
#pragma once

#include "api/context.h"
#include "plan/planner.h"
#include "storage/output.h"

struct cuimg_entry {
    char path[CUIMG_PATH_SIZE];
    struct buffer buffer;
    struct input input;
};

/* A file that a caller names, has in memory, or has open. Set one of the first three. */
struct given_file {
    const char *path;
    struct bytes bytes;
    cuimg_entry *entry;

    struct buffer buffer;
    struct input input;
};

/* Also sets the page that `read` is to take. Close the file after a failure too. */
bool given_file_open(struct given_file *file, const cuimg_load_options *options,
                     struct read_options *read, cuimg_error *error);
void given_file_close(struct given_file *file);

struct read_options import_load_options(const cuimg_context *context,
                                        const cuimg_load_options *options);

/* `path` is NULL when saving to memory. */
bool import_save_options(const cuimg_save_options *options, const char *path,
                         const struct format **format, struct write_options *write,
                         cuimg_error *error);

struct output save_destination(const char *path, const cuimg_save_options *options);

/* Returns `ok`, having put the path, if any, before the message of a failure. */
bool about_file(const char *path, bool ok, cuimg_error *error);

/* Tells the caller of a save that succeeded, in the ways that its options ask for. */
void export_warnings(const cuimg_warnings *warnings, const cuimg_save_options *options);

bool import_write_options(const cuimg_save_options *options, struct write_options *write,
                          cuimg_error *error);
