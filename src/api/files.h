/* What loading, saving and filtering a file have in common. */
#pragma once

#include "api/context.h"
#include "plan/planner.h"
#include "storage/output.h"

struct read_options import_load_options(const cuimg_context *context,
                                        const cuimg_load_options *options);

/* `path` is NULL when saving to memory. */
bool import_save_options(const cuimg_save_options *options, const char *path,
                         const struct format **format, struct write_options *write,
                         cuimg_error *error);

/* What the request alone calls for: turning upright, or widening. */
bool plan_without_steps(struct plan *plan, const struct plan_request *request, cuimg_error *error);

struct output save_destination(const char *path, const cuimg_save_options *options);

/* Returns `ok`, having put the path before the message of a failure. */
bool about_file(const char *path, bool ok, cuimg_error *error);

/* Tells the caller of a save that succeeded, in the ways that its options ask for. */
void export_warnings(const cuimg_warnings *warnings, const cuimg_save_options *options);

bool import_write_options(const cuimg_save_options *options, struct write_options *write,
                          cuimg_error *error);
