/* WebP's RIFF container. libwebp's own demuxer refuses a file whose metadata is cut or is not
 * announced, so it is read here. */
#pragma once

#include "formats/format.h"

enum { MAX_WEBP_SIDE = 16383 };

extern const struct metadata_room webp_room;

struct webp_frame {
    struct bytes coded; /* its ALPH chunk, if any, up to the end of its VP8 or VP8L chunk */
    int64_t x, y;       /* on an animation's canvas */
};

bool has_webp_signature(struct bytes start);

/* Finds the first frame, and gives the metadata all that there is. */
bool parse_webp(struct webp_frame *frame, struct metadata *metadata, struct bytes file,
                const struct read_options *options, cuimg_error *error);

/* Writes a file that libwebp made, with the metadata added. */
bool write_webp_file(struct sink *sink, struct bytes made, struct shape shape,
                     const struct metadata *metadata, cuimg_error *error);
