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

const struct format jpeg_format = {
    .name = "jpg",
    .aliases = {"jpeg", "jpe", "jfif"},
    .room = &jpeg_room,
    .recognises = has_jpeg_signature,
    .open = open_jpeg,
    .check = check_jpeg,
    .write = write_jpeg,
#ifdef CUIMG_CUDA
    .device_decoder = &jpeg_device_decoder,
    .device_encoder = &jpeg_device_encoder,
#endif
};
