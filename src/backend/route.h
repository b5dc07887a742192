/* Which of a file's two ends the GPU would take. The executor and the cost model both ask here. */
#pragma once

#include "backend/job.h"
#include "formats/device_codec.h"

struct route {
    const struct device_decoder *decoder; /* NULL where the host decodes, and pixels go up */
    struct decode_needs decode;           /* or zeros */
    const struct device_encoder *encoder; /* NULL where pixels come down, or stay */
    struct encode_needs encode;
};

/* For an open job that is still unread. */
struct route route_of(const struct job *job);

struct encoding encoding_of(const struct job *job);
