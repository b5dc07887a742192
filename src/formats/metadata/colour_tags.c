#include "formats/metadata/colour_tags.h"

#include "formats/bytes.h"
#include "formats/metadata/metadata.h"

static const struct {
    const char *name;
    size_t size;
    bool may_be_zero;
} KINDS[COLOUR_TAG_KINDS] = {
    [COLOUR_SRGB] = {"sRGB", 1, true},   [COLOUR_GAMA] = {"gAMA", 4, false},
    [COLOUR_CHRM] = {"cHRM", 32, false}, [COLOUR_CICP] = {"cICP", 4, false},
    [COLOUR_MDCV] = {"mDCV", 24, true},  [COLOUR_CLLI] = {"cLLI", 8, true},
};

void colour_tag_add(struct colour_tags *tags, const char *name, struct bytes value,
                    cuimg_warnings *warnings) {
    enum colour_tag_kind kind = 0;
    while (kind < COLOUR_TAG_KINDS && strcmp(name, KINDS[kind].name) != 0)
        kind++;
    if (kind == COLOUR_TAG_KINDS || find_colour_tag(tags, kind))
        return;
    if (value.size != KINDS[kind].size ||
        (!KINDS[kind].may_be_zero && without_final_zeros(value).size == 0)) {
        warning_add(warnings, DAMAGED_PROFILE, "the %s chunk is malformed, and is left out", name);
        return;
    }
    struct colour_tag *tag = &tags->list[tags->count++];
    tag->kind = kind;
    memcpy(tag->value, value.data, value.size);
}

const char *colour_tag_name(const struct colour_tag *tag) {
    return KINDS[tag->kind].name;
}

struct bytes colour_tag_value(const struct colour_tag *tag) {
    return (struct bytes){tag->value, KINDS[tag->kind].size};
}

const uint8_t *find_colour_tag(const struct colour_tags *tags, enum colour_tag_kind kind) {
    for (int i = 0; i < tags->count; i++)
        if (tags->list[i].kind == kind)
            return tags->list[i].value;
    return NULL;
}
