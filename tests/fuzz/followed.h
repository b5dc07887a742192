/* What the fuzzers of metadata share. */
#pragma once

#include "formats/bytes.h"
#include "formats/metadata/metadata.h"
#include "round_trip.h"

/* Fills `kind`, which is one of the metadata's buffers, without room to spare. */
void fill_exactly(struct buffer *kind, struct bytes data);

/* Finishes the metadata, and follows an edit that `choice` picks, for a format with this room.
 * Returns whether that stripped the position. */
bool finish_and_follow(struct metadata *metadata, const struct metadata_room *room, size_t choice);
