#include "run/batch/clashes.h"

#include <string.h>
#include <unistd.h>

typedef void namer(const struct batch *batch, int64_t index, struct file_paths *paths);

/* A set of files of the batch, by their keys. Equal keys are only a hint, which `same` confirms. */
struct file_set {
    const struct batch *batch;
    namer *name;
    const uint32_t *keys;
    uint32_t *slots; /* an index plus 1, or 0 */
    uint64_t size;
};

typedef bool sameness(const struct file_paths *member, const struct file_paths *other);

static uint32_t short_key(uint64_t hash) {
    static const uint64_t GOLDEN_RATIO = 0x9e3779b97f4a7c15;
    return (uint32_t)(hash * GOLDEN_RATIO >> 32) | 1;
}

uint32_t identity_key(const struct stat *status) {
    return short_key(status->st_ino ^ (uint64_t)status->st_dev << 40);
}

bool examine_input(const char *path, struct stat *status) {
    return (is_standard_stream(path) ? fstat(STDIN_FILENO, status) : stat(path, status)) == 0;
}

static bool set_create(struct file_set *set, const struct batch *batch, namer *name,
                       const uint32_t *keys, cuimg_error *error) {
    *set = (struct file_set){batch, name, keys, NULL, 2 * (uint64_t)batch->count + 1};
    set->slots = allocate_zeroed(set->size, sizeof *set->slots, error);
    return set->slots;
}

/* The slot of another file that is the same as file `index`, whose paths are then in `pair`, or
 * else an empty slot. */
static uint32_t *set_find(const struct file_set *set, int64_t index, uint32_t key, sameness *same,
                          struct file_paths pair[2]) {
    for (uint64_t at = key * set->size >> 32;; at = (at + 1) % set->size) {
        const int64_t member = (int64_t)set->slots[at] - 1;
        if (member < 0)
            return &set->slots[at];
        if (set->keys[member] != key || (member == index && is_file_for_file(set->batch, index)))
            continue;
        set->name(set->batch, member, &pair[0]);
        set->name(set->batch, index, &pair[1]);
        if (same(&pair[0], &pair[1]))
            return &set->slots[at];
    }
}

static bool add_outputs(const struct file_set *set, sameness *same, cuimg_error *error) {
    struct file_paths pair[2];
    for (int64_t i = 0; i < set->batch->count; i++) {
        if (set->keys[i] == 0)
            continue;
        uint32_t *slot = set_find(set, i, set->keys[i], same, pair);
        if (*slot)
            return fail(error, CUIMG_ERROR_USAGE,
                        "%.300s and %.300s would both be written to %.300s", pair[0].input,
                        pair[1].input, pair[0].output);
        *slot = (uint32_t)i + 1;
    }
    return true;
}

static bool same_output_name(const struct file_paths *member, const struct file_paths *other) {
    return strcmp(member->output, other->output) == 0;
}

static bool check_names(const struct batch *batch, namer *name, uint32_t *keys,
                        cuimg_error *error) {
    struct file_paths paths;
    for (int64_t i = 0; i < batch->count; i++) {
        keys[i] = 0;
        if (name == batch_paths && !has_own_file(batch, i))
            continue;
        name(batch, i, &paths);
        keys[i] = short_key(hash_path(paths.output));
    }
    struct file_set set;
    const bool ok =
        set_create(&set, batch, name, keys, error) && add_outputs(&set, same_output_name, error);
    free(set.slots);
    return ok;
}

bool check_output_names(const struct batch *batch, cuimg_error *error) {
    bool has_archives = false;
    for (int64_t i = 0; !has_archives && i < batch->input_count; i++)
        has_archives = packed_with(batch, i).end > 0;
    uint32_t *keys = allocate((size_t)batch->count, sizeof *keys, error);
    const bool ok = keys && (!has_archives || check_names(batch, batch_paths, keys, error)) &&
                    check_names(batch, result_paths, keys, error);
    free(keys);
    return ok;
}

/* These look again, which also sees through inode numbers that other shards' runs have reused. */
static bool same_output(const struct file_paths *member, const struct file_paths *other) {
    return same_place(member->output, other->output);
}

static bool output_is_input(const struct file_paths *member, const struct file_paths *other) {
    return same_place(member->output, other->input);
}

static bool look_up_inputs(const struct file_set *outputs, const uint32_t *keys,
                           cuimg_error *error) {
    struct file_paths pair[2];
    for (int64_t i = 0; i < outputs->batch->count; i++)
        if (keys[i] != 0 && *set_find(outputs, i, keys[i], output_is_input, pair))
            return fail(error, CUIMG_ERROR_USAGE,
                        "%.300s, the output of %.300s, is also the input %.300s", pair[0].output,
                        pair[0].input, pair[1].input);
    return true;
}

bool check_identities(const struct batch *batch, const struct identities *identities,
                      cuimg_error *error) {
    struct file_set set;
    const bool ok = set_create(&set, batch, batch_paths, identities->outputs, error) &&
                    add_outputs(&set, same_output, error) &&
                    look_up_inputs(&set, identities->inputs, error);
    free(set.slots);
    return ok;
}
