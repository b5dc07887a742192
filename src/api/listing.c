#include "api/context.h"
#include "storage/walk.h"

_Static_assert(CUIMG_PATH_SIZE == PATH_MAX, "a listed path fits the caller's room for it");

cuimg_listing *cuimg_list_images(cuimg_context *context, const char *const *inputs, int count,
                                 const char *excluded, cuimg_error *error) {
    return (cuimg_listing *)list_images((char *const *)inputs, count, excluded,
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
