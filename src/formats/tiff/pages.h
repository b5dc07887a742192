/* Which of a TIFF's directories are pages: not its thumbnails, masks or a pyramid's levels. */
#pragma once

#include "formats/format.h"
#include "formats/tiff/directory.h"

/* Reads the directory of options->page, which is to be freed after a failure too, and finds where
 * the next page's lies. */
bool open_page(struct directory *page, uint64_t *next_page, const struct tiff_file *file,
               const struct read_options *options, cuimg_error *error);
