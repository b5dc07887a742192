#include "run/batch/input_prints.h"

#include "run/batch/pack.h"

static bool read_input(const struct batch_input_print *print, int64_t input,
                       struct fingerprint *found) {
    const struct listed_archive *archive = listing_archive(print->batch->listing, input);
    cuimg_error ignored;
    if (archive) {
        found->stamp = print->stamps[input];
        return member_digest(&archive->members, input - archive->first, &found->digest, &ignored);
    }
    char path[PATH_MAX];
    struct stat status;
    listing_path(print->batch->listing, input, path);
    return print->stamps[input] != NO_STAMP && fingerprint_file(path, found, &status, &ignored);
}

/* Without `read`, only the stamp is right. */
static bool fold_archive(const struct batch_input_print *print, bool read,
                         struct fingerprint *found) {
    const struct batch *batch = print->batch;
    const struct range packed = packed_with(batch, print->input);
    *found = NO_MEMBERS;
    for (int64_t input = print->input, index = packed.first; index < packed.end; input++) {
        struct fingerprint member = {.stamp = print->stamps[input]};
        if (read && !read_input(print, input, &member))
            return false;
        char path[PATH_MAX];
        const uint64_t path_hash = hash_path(listing_path(batch->listing, input, path));
        for (; index < results_of(batch, input).end; index++)
            fold_member(found, path_hash, member);
    }
    return true;
}

static bool read_print(const struct input_print *base, struct fingerprint *found) {
    const struct batch_input_print *print = (const struct batch_input_print *)base;
    return packed_with(print->batch, print->input).end > 0 ? fold_archive(print, true, found)
                                                           : read_input(print, print->input, found);
}

struct batch_input_print print_of_input(const struct batch *batch, const uint64_t *stamps,
                                        int64_t input) {
    struct batch_input_print print = {{.read = read_print}, batch, stamps, input};
    struct fingerprint present = {.stamp = stamps[input]};
    if (packed_with(batch, input).end > 0)
        fold_archive(&print, false, &present);
    print.print.stamp = present.stamp;
    return print;
}
