/* The input is a PNG's chunks. To get past the checksums, each is given its right CRC, and one of
 * the type idat is compressed into an IDAT. */
#include <zlib.h>

#include "formats/png/chunk.h"
#include "formats/png/container.h"
#include "round_trip.h"

static void add_chunk(struct sink *sink, const struct png_chunk *chunk) {
    cuimg_error error;
    if (!chunk_is(chunk, "idat")) {
        require(write_png_chunk(sink, chunk->type, chunk->data, &error));
        return;
    }
    uLongf size = compressBound(chunk->data.size);
    uint8_t *stream = allocate(size, 1, &error);
    require(stream && compress2(stream, &size, chunk->data.data, chunk->data.size, 1) == Z_OK &&
            write_png_chunk(sink, "IDAT", (struct bytes){stream, size}, &error));
    free(stream);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct memory_sink file = memory_sink();
    struct bytes rest = {data, size};
    struct png_chunk chunk;
    cuimg_error error;
    require(sink_write(&file.sink, PNG_SIGNATURE, sizeof PNG_SIGNATURE - 1, &error));
    while (take_chunk(&rest, &chunk, &error))
        add_chunk(&file.sink, &chunk);
    require(sink_write(&file.sink, rest.data, rest.size, &error));
    /* Without room to spare, so that the sanitizer sees a read past the end. */
    uint8_t *exact = allocate(file.buffer.size, 1, &error);
    require(exact);
    memcpy(exact, file.buffer.data, file.buffer.size);
    check_round_trip((struct bytes){exact, file.buffer.size}, size % 2);
    free(exact);
    buffer_free(&file.buffer);
    return 0;
}
