#include "followed.h"

#include "formats/format.h"

void fill_exactly(struct buffer *kind, struct bytes data) {
    cuimg_error error;
    require(append_bytes(kind, data, &error));
}

bool finish_and_follow(struct metadata *metadata, const struct metadata_room *room, size_t choice) {
    const struct layout layout = make_layout(3, SAMPLE_U8);
    const struct edit edits[] = {
        {true, false, false, 1, 1, IDENTITY_TRANSFORM, layout, 300, 200},
        {true, true, true, 0.3, 400, {{{0, -0.3, 60}, {400, 0, 0}}, true}, layout, 60, 120000},
    };
    const struct format format = {.name = "fuzz", .room = room};
    const struct write_options options = {.strip_gps = choice / COUNT_OF(edits) % 2};
    cuimg_error error;
    metadata->width = 300;
    metadata->height = 200;
    require(metadata_finish(metadata, NULL, &error));
    require(metadata->orientation == 0 ||
            (metadata->orientation > UPRIGHT && metadata->orientation <= LAST_ORIENTATION));
    require(metadata_follow(metadata, &edits[choice % COUNT_OF(edits)], &format, &options, NULL,
                            &error));
    return options.strip_gps;
}
