/* Tells the user of warnings: the first of each kind as it comes, and at the end how many more. */
#pragma once

#include "cli/json.h"
#include "cuimg.h"

/* From any thread. */
void say_warnings(const char *name, const cuimg_warnings *warnings);
void say_warning_counts(void);

/* The key `warnings`. Takes NULL too. */
void json_warnings(struct json *json, const cuimg_warnings *warnings);
