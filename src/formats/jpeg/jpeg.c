#include "formats/jpeg/jpeg.h"

#include "formats/bytes.h"
#include "formats/jpeg/device_decoder.h"
#include "formats/jpeg/device_encoder.h"
#include "formats/jpeg/markers.h"
#include "formats/jpeg/reader.h"
#include "formats/jpeg/writer.h"

static bool has_jpeg_signature(struct bytes start) {
    return starts_with(start, LITERAL_BYTES("\xff\xd8\xff"));
}

/* Every scan of a progressive file needs all of the coefficients. */
static uint64_t encoding_bytes(struct shape shape, const struct write_options *options) {
    return options->progressive ? (uint64_t)(row_bytes(shape) * shape.height) * sizeof(int16_t) : 0;
}

const struct format jpeg_format = {
    .name = "jpg",
    .aliases = {"jpeg", "jpe", "jfif"},
    .room = &jpeg_room,
    .recognises = has_jpeg_signature,
    .open = open_jpeg,
    .check = check_jpeg,
    .write = write_jpeg,
    .encoding_bytes = encoding_bytes,
#ifdef CUIMG_CUDA
    .device_decoder = &jpeg_device_decoder,
    .device_encoder = &jpeg_device_encoder,
#endif
};
