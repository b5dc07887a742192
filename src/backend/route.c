#include "backend/route.h"

struct encoding encoding_of(const struct job *job) {
    return (struct encoding){job->plan->out, &job->decoder.metadata, &job->write};
}

struct route route_of(const struct job *job) {
    struct route route = {0};
    const struct device_decoder *decoder = job->decoder.format->device_decoder;
    if (decoder && !job->decode_on_host && decoder->accepts(&job->decoder, &route.decode))
        route.decoder = decoder;
    else
        route.decode = (struct decode_needs){0};
    const struct device_encoder *encoder =
        job->format && !job_has_parts(job) ? job->format->device_encoder : NULL;
    const struct encoding encoding = encoding_of(job);
    if (encoder && encoder->accepts(&encoding, &route.encode))
        route.encoder = encoder;
    else
        route.encode = (struct encode_needs){0};
    return route;
}
