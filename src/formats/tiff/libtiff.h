/* libtiff, reading an input or writing to memory, with its messages turned into errors. */
#pragma once

#include <setjmp.h>
#include <tiffio.h>

#include "formats/tiff/directory.h"

/* One page as libtiff is shown it: as the file's only one, with just the tags that describe its
 * pixels. So opening it costs the same for any page, and damaged metadata cannot stop it. */
struct isolated_page {
    const struct tiff_file *file;
    uint64_t offset; /* of the directory */
    uint8_t first_directory[sizeof(uint64_t)];
    struct buffer directory;
};

/* Free isolated->directory after a failure too. */
bool isolated_page_create(struct isolated_page *isolated, const struct directory *page,
                          cuimg_error *error);

/* For one thread at a time. It starts as zeros, and must not move while it is open. */
struct libtiff {
    TIFF *tiff;
    const struct isolated_page *page; /* that is read, or NULL */
    struct buffer *written;
    uint64_t position;
    bool opening;
    jmp_buf *out_of_memory; /* or NULL */
    void *options;
    cuimg_error error; /* the first since libtiff_begin() */
};

bool libtiff_open(struct libtiff *libtiff, const struct isolated_page *page, cuimg_error *error);
/* A file that is written to the empty buffer. */
bool libtiff_create(struct libtiff *libtiff, struct buffer *written, int compression,
                    cuimg_error *error);
/* Writes nothing more. Takes one that is not open too. */
void libtiff_close(struct libtiff *libtiff);

/* These go around calls of libtiff. The second fails unless they were `ok` and reported no damage,
 * which its decoders often only warn of. */
TIFF *libtiff_begin(struct libtiff *libtiff);
bool libtiff_end(struct libtiff *libtiff, bool ok, cuimg_error *error);
