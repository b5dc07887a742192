/* One file in a GPU batch: its memory, and its trips up and down. */
#pragma once

#include "backend/cuda/downloader.h"
#include "backend/cuda/uploader.h"
#include "backend/cuda/workspace.h"
#include "backend/route.h"

struct entry {
    struct job *job; /* NULL once the job has left the batch without a result */
    struct route route;
    struct workspace workspace;
    size_t input_size;

    uint8_t *input; /* where the upload goes */
    struct view result;
    int decoded_index, encoded_index; /* among the batch's images of that kind */
    bool declined;                    /* by the device's decoder */
    struct bytes encoded;             /* on the device; none where the host is to encode */
};

struct entry entry_of(struct job *job, const struct gpu_options *device);

/* The input goes up in parts of this size, or of none if a row is more than the ring takes. */
size_t entry_part_size(const struct entry *entry);

/* Fills `first_part`, which the caller has begun, and sends the rest. Returns JOB_QUEUED, having
 * closed the decoder's rows, or else JOB_DECLINED or JOB_FAILED. */
enum job_state entry_upload(struct entry *entry, struct uploader *uploader, struct queue *queue,
                            struct upload first_part);

/* Takes the result to the job's destination. `ahead` is as for download_to_sink. */
bool entry_deliver(const struct entry *entry, struct downloader *downloader, const uint8_t *ahead);
