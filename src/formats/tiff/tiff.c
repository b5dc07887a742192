#include "formats/tiff/tiff.h"

#include "formats/tiff/directory.h"
#include "formats/tiff/reader.h"
#include "formats/tiff/write_tags.h"
#include "formats/tiff/writer.h"

static bool holds_anything(struct shape shape, const struct write_options *options,
                           cuimg_error *error) {
    return true;
}

const struct format tiff_format = {
    .name = "tif",
    .aliases = {"tiff"},
    .keeps_palette = true,
    .has_pages = true,
    .holds_pages = true,
    .room = &tiff_room,
    .recognises = has_tiff_signature,
    .open = open_tiff,
    .check = holds_anything,
    .write = write_tiff,
};
