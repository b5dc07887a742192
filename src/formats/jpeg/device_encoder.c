#include "formats/jpeg/device_encoder.h"

#include <string.h>

#include "formats/jpeg/writer.h"
#include "kernels/jpeg/encode.h"

/* What libjpeg-turbo takes for each coded sample of a photograph. */
static const double SAMPLE_NS = 2.9;

static bool accepts(const struct encoding *encoding, struct encode_needs *needs) {
    struct jpeg_coding coding;
    cuimg_error unused;
    if (encoding->options->progressive || !choose_jpeg_coding(encoding, &coding, &unused))
        return false;
    struct jpeg_encode_settings settings = {.h_sampling = coding.components[0].h_sampling,
                                            .v_sampling = coding.components[0].v_sampling};
    if (max64(settings.h_sampling, settings.v_sampling) > JPEG_ENCODE_MAX_SAMPLING)
        return false;
    for (int c = 0; c < coding.component_count; c++)
        memcpy(settings.quantisers[c], coding.components[c].quantisers,
               sizeof settings.quantisers[c]);
    const struct shape shape = encoding->shape;
    const double samples_per_pixel =
        1 + (coding.component_count - 1.0) / (settings.h_sampling * settings.v_sampling);
    *needs = (struct encode_needs){.scratch_size = jpeg_encode_scratch_size(shape, &settings),
                                   .output_bound = jpeg_encode_output_bound(shape, &settings),
                                   .spared_ns = SAMPLE_NS * samples_per_pixel *
                                                (double)(shape.width * shape.height)};
    memcpy(&needs->settings, &settings, sizeof settings);
    return true;
}

static bool write_tail(struct sink *sink, cuimg_error *error) {
    static const uint8_t END[] = {JPEG_MARKER, JPEG_END_OF_IMAGE};
    return sink_write(sink, END, sizeof END, error);
}

const struct device_encoder jpeg_device_encoder = {.accepts = accepts,
                                                   .launch = launch_jpeg_encode,
                                                   .write_head = write_jpeg_head,
                                                   .write_tail = write_tail};
