#include "core/path.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

bool is_standard_stream(const char *path) {
    return strcmp(path, "-") == 0;
}

const char *unless_standard(const char *path) {
    return is_standard_stream(path) ? NULL : path;
}

const char *last_component(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *separator_after(const char *directory) {
    return *last_component(directory) ? "/" : "";
}

void parent_of(const char *path, char parent[PATH_MAX]) {
    size_t length = (size_t)(last_component(path) - path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    if (length == 0) {
        path = ".";
        length = 1;
    }
    length = length < PATH_MAX ? length : PATH_MAX - 1;
    memmove(parent, path, length);
    parent[length] = '\0';
}

bool is_directory(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool create_directories(const char *path, cuimg_error *error) {
    char start[PATH_MAX];
    snprintf(start, sizeof start, "%s", path);
    const size_t length = strlen(start);
    /* Up to the first directory that can be made or is there, and then down again. */
    for (bool descending = false;;) {
        const int cause = mkdir(start, ACCESSPERMS) == 0 ? 0 : errno;
        if (cause == 0 || cause == EEXIST || (cause != ENOENT && is_directory(start))) {
            const size_t end = strlen(start);
            if (end == length)
                return true;
            start[end] = '/';
            descending = true;
            continue;
        }
        errno = cause;
        char *slash = strrchr(start, '/');
        if (errno != ENOENT || descending || !slash || slash == start)
            return fail_errno(error, "cannot create the directory");
        *slash = '\0';
    }
}

bool same_file(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* Shortens `path` until it leads somewhere, and lists the components that it lost. */
static bool find_existing_start(char path[PATH_MAX], struct stat *status, char lost[PATH_MAX]) {
    size_t length = 0;
    lost[0] = '\0';
    while (stat(path, status) != 0) {
        if (strcmp(path, ".") == 0 || strcmp(path, "/") == 0)
            return false;
        const char *name = last_component(path);
        if (*name && strcmp(name, ".") != 0 && length < PATH_MAX)
            length += (size_t)snprintf(lost + length, PATH_MAX - length, "%s/", name);
        parent_of(path, path);
    }
    return true;
}

bool same_place(const char *a, const char *b) {
    char start[PATH_MAX], lost[2][PATH_MAX];
    struct stat status[2];
    for (int i = 0; i < 2; i++) {
        snprintf(start, sizeof start, "%s", i == 0 ? a : b);
        if (!find_existing_start(start, &status[i], lost[i]))
            return false;
    }
    return same_file(&status[0], &status[1]) && strcmp(lost[0], lost[1]) == 0;
}

/* 64-bit FNV-1a, whose low bits mix poorly, so the high half is folded into them. */
uint64_t hash_path(const char *path) {
    static const uint64_t OFFSET_BASIS = 0xcbf29ce484222325, PRIME = 0x100000001b3;
    uint64_t hash = OFFSET_BASIS;
    for (; *path; path++)
        hash = (hash ^ (uint8_t)*path) * PRIME;
    return hash ^ hash >> 32;
}
