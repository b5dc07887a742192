/* A list of strings that costs each only four bytes besides its own. */
#pragma once

#include "core/memory.h"

/* All zero is an empty list. */
struct names {
    struct buffer text, offsets;
};

bool names_add(struct names *names, const char *name, cuimg_error *error);
void names_free(struct names *names);

int64_t names_count(const struct names *names);
/* Good until the next is added. */
const char *name_at(const struct names *names, int64_t index);

/* In the order of strcmp(). */
void names_sort(struct names *names);
/* In a sorted list, the index of the first name that is not before `name`. */
int64_t names_find(const struct names *names, const char *name);

/* All zero is an empty set. */
struct name_set {
    void *tree;
};

bool name_set_has(const struct name_set *set, const char *name);
/* Copies a name that the set does not have. */
bool name_set_add(struct name_set *set, const char *name, cuimg_error *error);
void name_set_free(struct name_set *set);
