/* File operations that take more than one system call, or a different one on each file system.
 * They fail as system calls do, with errno. */
#pragma once

#include <sys/stat.h>

#include "core/memory.h"

#define DESCRIPTORS "/proc/self/fd"
enum { DESCRIPTOR_PATH_BYTES = sizeof DESCRIPTORS "/4294967295" };

/* Returns `path`, which leads to the open file wherever DESCRIPTORS exists. */
const char *descriptor_path(int descriptor, char path[DESCRIPTOR_PATH_BYTES]);

/* For reading, and without waiting for a pipe's writer. It alone says why it returns -1. */
int open_regular_file(const char *path, struct stat *status, cuimg_error *error);

/* Has the kernel start reading a regular file, or the first of a large one, into its cache. */
void prefetch_file(const char *path);

bool write_fully(int descriptor, struct bytes bytes);

/* Writes the rest of the file `from` to `to`. */
bool copy_rest(int from, int to);

/* Fails with EEXIST if `to` is taken. */
bool rename_without_replacing(const char *from, const char *to);

/* Whether errno says that the file system has no rename(), as some mounted buckets have not. */
bool lacks_rename(void);
