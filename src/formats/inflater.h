/* A zlib stream that comes in pieces, inflated by ISA-L. */
#pragma once

#include <isa-l/igzip_lib.h>

#include "core/memory.h"

struct inflater;

/* Gives the stream's next bytes, which last until the next call. Fails if there are no more. */
typedef bool inflater_source(struct inflater *inflater, struct bytes *next, cuimg_error *error);

struct inflater {
    inflater_source *source;
    uint64_t given; /* bytes of the stream so far */
    uint32_t adler; /* of what was inflated */
    struct inflate_state state;
};

/* The stream's header is passed over unchecked. */
void inflater_start(struct inflater *inflater, inflater_source *source);

/* Sets *made, which is below `size` only if the inflater is finished. */
bool inflater_read(struct inflater *inflater, uint8_t *to, size_t size, size_t *made,
                   cuimg_error *error);

static inline bool inflater_is_finished(const struct inflater *inflater) {
    return inflater->state.block_state == ISAL_BLOCK_FINISH;
}

/* Where a finished stream has its Adler-32, which the caller reads and checks. */
uint64_t inflater_trailer_offset(const struct inflater *inflater);
bool check_adler(uint32_t stored, uint32_t computed, cuimg_error *error);

bool refuse_cut_stream(cuimg_error *error);
