#include "api/context.h"
#include "core/resources.h"
#include "storage/walk.h"

_Static_assert(CUIMG_PATH_SIZE == PATH_MAX, "a listed path fits the caller's room for it");

bool cuimg_names_archive(const char *path) {
    return archive_extension(path);
}

cuimg_listing *cuimg_list_images(cuimg_context *context, const char *const *inputs, int count,
                                 const char *excluded, cuimg_error *error) {
    const struct walk_options options = {.excluded = excluded, .archives = ARCHIVES_IN_ANY_ORDER};
    return (cuimg_listing *)list_inputs((char *const *)inputs, count, &options,
                                        context_pool(context), OR_ZEROS(cuimg_error, error));
}

void cuimg_listing_free(cuimg_listing *listing) {
    listing_free((struct listing *)listing);
}

int64_t cuimg_listing_count(const cuimg_listing *listing) {
    return listing_count((const struct listing *)listing);
}

const char *cuimg_listing_path(const cuimg_listing *listing, int64_t index,
                               char path[CUIMG_PATH_SIZE]) {
    return listing_path((const struct listing *)listing, index, path);
}

bool cuimg_listing_readable(const cuimg_listing *listing, int64_t index, cuimg_error *error) {
    return listing_readable((const struct listing *)listing, index, OR_ZEROS(cuimg_error, error));
}

static bool read_member(const struct listing *listing, int64_t index, cuimg_claim *claim,
                        struct memory_sink *memory, cuimg_error *error) {
    struct blob blob = empty_blob();
    uint64_t stamp;
    bool ok = listing_fetch(listing, index, NULL, &blob, &stamp, error) &&
              check_memory("reading it", blob_size(&blob), error);
    if (ok && claim)
        cuimg_claim_memory(claim, blob_size(&blob));
    /* A spare byte gives an empty member an address too. */
    ok = ok && buffer_reserve(&memory->buffer, blob_size(&blob) + 1, error) &&
         blob_copy(&blob, 0, blob_size(&blob), &memory->sink, error);
    blob_free(&blob);
    return ok;
}

bool cuimg_listing_read_member(const cuimg_listing *listing, int64_t index, cuimg_claim *claim,
                               void **data, size_t *size, cuimg_error *error) {
    const struct listing *entries = (const struct listing *)listing;
    struct memory_sink memory = memory_sink();
    if (listing_is_member(entries, index) &&
        !read_member(entries, index, claim, &memory, OR_ZEROS(cuimg_error, error))) {
        buffer_free(&memory.buffer);
        return false;
    }
    *data = memory.buffer.data;
    *size = memory.buffer.size;
    return true;
}
