/* One file in a GPU batch: the way that it takes, its memory, and its trips up and down. */
#pragma once

#include "backend/conversion.h"
#include "backend/cuda/downloader.h"
#include "backend/cuda/uploader.h"

struct entry {
    struct job *job; /* NULL once the job has left the batch without a result */
    struct conversion conversion;
    size_t stream_size; /* of the zlib stream, if the device decodes it; else pixels go up */
    bool device_encodes;

    uint8_t *input; /* where the upload goes */
    struct view result;
    struct bytes encoded; /* on the device */
    bool declined;        /* by the device's decoder */
};

/* Opens the job's file, and chooses its way. On failure there is nothing to close. */
bool entry_open(struct entry *entry, const struct converter *converter, struct job *job);

/* The buffers that an image passes through, each made from the one before: the filtered rows, the
 * pixels, the output of each operation, and the encoder's scratch. One that is not needed has
 * size 0. */
enum { FILTERED_BUFFER, PIXELS_BUFFER, FIRST_OUTPUT_BUFFER };
int entry_buffer_count(const struct entry *entry);
size_t entry_buffer_size(const struct entry *entry, const struct gpu_options *device, int buffer);

/* Two regions serve them all in turn: one the even buffers, and one the odd. */
size_t entry_region_size(const struct entry *entry, const struct gpu_options *device, int parity);

size_t entry_input_size(const struct entry *entry, const struct gpu_options *device);

/* The input goes up in parts of this size, or of none if a row is more than the ring takes. */
size_t entry_part_size(const struct entry *entry, const struct gpu_options *device);

/* Fills `first_part`, which the caller has begun, and sends the rest. Closes the decoder's rows. */
bool entry_upload(struct entry *entry, const struct converter *converter,
                  const struct gpu_options *device, struct uploader *uploader, struct queue *queue,
                  struct upload first_part);

/* Writes the finished file to the job's sink. `ahead` is as for download_to_sink. */
bool entry_write(const struct entry *entry, const struct converter *converter,
                 struct downloader *downloader, const uint8_t *ahead);
