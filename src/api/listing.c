#include "api/files.h"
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

cuimg_entry *cuimg_entry_open(const cuimg_listing *given, int64_t index, cuimg_error *error) {
    const struct listing *listing = (const struct listing *)given;
    error = OR_ZEROS(cuimg_error, error);
    cuimg_entry *entry =
        listing_readable(listing, index, error) ? allocate_zeroed(1, sizeof *entry, error) : NULL;
    if (!entry)
        return NULL;
    listing_path(listing, index, entry->path);
    if (listing_is_member(listing, index)
            ? listing_open_member(listing, index, &entry->input, &entry->buffer, error)
            : input_open(&entry->input, unless_standard(entry->path), &entry->buffer, error))
        return entry;
    buffer_free(&entry->buffer);
    free(entry);
    return NULL;
}

void cuimg_entry_close(cuimg_entry *entry) {
    if (!entry)
        return;
    input_close(&entry->input);
    buffer_free(&entry->buffer);
    free(entry);
}

uint64_t cuimg_entry_size(const cuimg_entry *entry) {
    return entry->input.size;
}

bool cuimg_entry_read(cuimg_entry *entry, const void **data, cuimg_error *error) {
    error = OR_ZEROS(cuimg_error, error);
    const bool ok =
        check_memory("reading it", entry->input.size, error) && input_load(&entry->input, error);
    *data = entry->buffer.data;
    return ok;
}
