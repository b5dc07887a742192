/* File names, which are literal bytes, and what they refer to. */
#pragma once

#include <limits.h>
#include <stdint.h>
#include <sys/stat.h>

#include "core/error.h"

/* "-", which stands for standard input or output. */
bool is_standard_stream(const char *path);
/* NULL for "-", which is how input_open() takes standard input. */
const char *unless_standard(const char *path);

/* What follows the last slash. */
const char *last_component(const char *path);
/* What joins a name to the directory: "/", or "" if that ends in one or is empty. */
const char *separator_after(const char *directory);

/* The directory that holds the last component. `parent` may be `path`. */
void parent_of(const char *path, char parent[PATH_MAX]);

/* Follows links. */
bool is_directory(const char *path);

/* Creates the directory and those above it, as far as they are missing. */
bool create_directories(const char *path, cuimg_error *error);

bool same_file(const struct stat *a, const struct stat *b);
/* Whether two paths lead to one file, or would once it and its directories were created. */
bool same_place(const char *a, const char *b);

/* The same on every machine and in every version, since shards depend on it. */
uint64_t hash_path(const char *path);
