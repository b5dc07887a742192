/* Descriptions of colour in a few numbers. They have the names and the encoding that PNG gave them.
 */
#pragma once

#include "core/memory.h"

enum colour_tag_kind {
    COLOUR_SRGB,
    COLOUR_GAMA,
    COLOUR_CHRM,
    COLOUR_CICP,
    COLOUR_MDCV,
    COLOUR_CLLI,
    COLOUR_TAG_KINDS
};

enum { MAX_COLOUR_TAG_BYTES = 32 };

struct colour_tags {
    int count;
    struct colour_tag {
        enum colour_tag_kind kind;
        uint8_t value[MAX_COLOUR_TAG_BYTES];
    } list[COLOUR_TAG_KINDS]; /* in the file's order */
};

/* Does nothing if `name` is not one of the kinds, or the tags have one of that kind. */
void colour_tag_add(struct colour_tags *tags, const char *name, struct bytes value,
                    cuimg_warnings *warnings);

const char *colour_tag_name(const struct colour_tag *tag);
struct bytes colour_tag_value(const struct colour_tag *tag);

/* Its value, or NULL. */
const uint8_t *find_colour_tag(const struct colour_tags *tags, enum colour_tag_kind kind);
