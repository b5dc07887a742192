/* A maker note: one EXIF value in a camera maker's own format. Most are a header and a TIFF
 * directory, whose entries may point outside the note. */
#pragma once

#include "formats/metadata/ifd.h"

/* Copies the note to the same offset of `to`, which is as large as the EXIF. Values outside it are
 * copied too, if they lie in the EXIF's first `safe_bytes`. Entries that would point at anything
 * else are removed. Returns the end of what was copied. */
size_t copy_maker_note(uint8_t *to, const struct ifd_tree *exif, const struct ifd_entry *note,
                       size_t safe_bytes);
