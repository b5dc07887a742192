#include "run/batch/fingerprints.h"

#include "run/batch/pack.h"

static bool read_input(const struct batch_fingerprint *fingerprint, int64_t input,
                       struct fingerprint *found) {
    const struct listed_archive *archive = listing_archive(fingerprint->batch->listing, input);
    cuimg_error ignored;
    if (archive) {
        found->stamp = fingerprint->stamps[input];
        return member_digest(&archive->members, input - archive->first, &found->digest, &ignored);
    }
    char path[PATH_MAX];
    struct stat status;
    listing_path(fingerprint->batch->listing, input, path);
    return fingerprint->stamps[input] != NO_STAMP &&
           fingerprint_file(path, found, &status, &ignored);
}

/* Without `read`, only the stamp is right. */
static bool fold_archive(const struct batch_fingerprint *fingerprint, bool read,
                         struct fingerprint *found) {
    const struct batch *batch = fingerprint->batch;
    const struct range packed = packed_with(batch, fingerprint->input);
    *found = NO_MEMBERS;
    for (int64_t input = fingerprint->input, index = packed.first; index < packed.end; input++) {
        struct fingerprint member = {.stamp = fingerprint->stamps[input]};
        if (read && !read_input(fingerprint, input, &member))
            return false;
        char path[PATH_MAX];
        const uint64_t path_hash = hash_path(listing_path(batch->listing, input, path));
        for (; index < results_of(batch, input).end; index++)
            fold_member(found, path_hash, member);
    }
    return true;
}

static bool read_fingerprint(const struct lazy_fingerprint *base, struct fingerprint *found) {
    const struct batch_fingerprint *fingerprint = (const struct batch_fingerprint *)base;
    return packed_with(fingerprint->batch, fingerprint->input).end > 0
               ? fold_archive(fingerprint, true, found)
               : read_input(fingerprint, fingerprint->input, found);
}

struct batch_fingerprint fingerprint_of_input(const struct batch *batch, const uint64_t *stamps,
                                              int64_t input) {
    struct batch_fingerprint fingerprint = {{.read = read_fingerprint}, batch, stamps, input};
    struct fingerprint present = {.stamp = stamps[input]};
    if (packed_with(batch, input).end > 0)
        fold_archive(&fingerprint, false, &present);
    fingerprint.lazy.stamp = present.stamp;
    return fingerprint;
}
