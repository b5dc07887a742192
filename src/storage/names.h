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
