/* Finding the images in directories and archives. Part of cuimg.h. */
#ifndef CUIMG_LISTING_H
#define CUIMG_LISTING_H

#include "files.h"

CUIMG_BEGIN

/* Whether an input of that name is taken for a tar or a zip. */
CUIMG_API bool cuimg_names_archive(const char *path);

/* Costs each file its name and about a dozen bytes. */
typedef struct cuimg_listing cuimg_listing;

/* A directory among the inputs gives the files below it that have an image's extension or signature
 * and are not hidden, in an order that depends only on their names. An archive gives its images in
 * its own order, with paths that go through it. Any other input is listed as it is, even if it is
 * missing. The directory `excluded`, unless NULL, is not entered from above. */
CUIMG_CHECKED cuimg_listing *cuimg_list_images(cuimg_context *context, const char *const *inputs,
                                               int count, const char *excluded, cuimg_error *error);
CUIMG_API void cuimg_listing_free(cuimg_listing *listing);

CUIMG_API int64_t cuimg_listing_count(const cuimg_listing *listing);

enum { CUIMG_PATH_SIZE = 4096 };

/* Writes the path of entry `index`, from 0. Returns the end of it that lies below its input
 * directory, or the last component of a file that was an input itself. */
CUIMG_API const char *cuimg_listing_path(const cuimg_listing *listing, int64_t index,
                                         char path[CUIMG_PATH_SIZE]);

/* A directory or an archive that could not be read is an entry too, so that it is not overlooked.
 * This fails for such an entry, with the cause. */
CUIMG_CHECKED bool cuimg_listing_readable(const cuimg_listing *listing, int64_t index,
                                          cuimg_error *error);

/* An entry that is open, for one thread at a time: a file, a pipe, a member of an archive, or "-"
 * for standard input. It can be described and loaded again and again, and of over 16 MiB no more
 * is held than has been needed. The listing must outlive it. Its messages name no path. */
typedef struct cuimg_entry cuimg_entry;

CUIMG_CHECKED cuimg_entry *cuimg_entry_open(const cuimg_listing *listing, int64_t index,
                                            cuimg_error *error);
CUIMG_API void cuimg_entry_close(cuimg_entry *entry);

/* In bytes. That of a long pipe is 0 until it has been read. */
CUIMG_API uint64_t cuimg_entry_size(const cuimg_entry *entry);

/* Lends all of its bytes until it is closed. */
CUIMG_CHECKED bool cuimg_entry_read(cuimg_entry *entry, const void **data, cuimg_error *error);

CUIMG_CHECKED bool cuimg_inspect_entry(cuimg_context *context, cuimg_entry *entry,
                                       const cuimg_load_options *options, bool check,
                                       cuimg_file_info *info, cuimg_error *error);
CUIMG_CHECKED bool cuimg_load_entry(cuimg_context *context, cuimg_entry *entry,
                                    const cuimg_load_options *options, cuimg_image *image,
                                    cuimg_error *error);

CUIMG_END

#endif
