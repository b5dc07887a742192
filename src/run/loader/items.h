/* What a loader loads: files, those in directories and archives, and files in memory. */
#pragma once

#include "core/input.h"
#include "core/pool.h"
#include "cuimg/loader.h"
#include "storage/selection.h"

/* All zero is a list without items. */
struct items {
    struct buffer runs;
    int64_t count;
};

/* After a failure there is nothing to free. */
bool items_list(struct items *items, const cuimg_loader_input *inputs, int64_t count,
                const struct selection *selection, struct pool *pool, cuimg_error *error);
void items_free(struct items *items);

/* NULL for a file in memory. */
const char *items_path(const struct items *items, int64_t index, char path[CUIMG_PATH_SIZE]);
/* The path, or "item N". */
const char *items_name(const struct items *items, int64_t index, char name[CUIMG_PATH_SIZE]);

/* As input_open(). */
bool items_open(const struct items *items, int64_t index, struct input *input,
                struct buffer *buffer, cuimg_error *error);
