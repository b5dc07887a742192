#include "formats/png/stream_cursor.h"

struct bytes cursor_take(struct stream_cursor *cursor, size_t end) {
    struct png_chunk chunk;
    cuimg_error unused;
    while (cursor->data.size == 0 && cursor->chunks.size > 0 &&
           take_chunk(&cursor->chunks, &chunk, &unused))
        cursor->data = chunk.data;
    const size_t wanted = end > cursor->offset ? end - cursor->offset : 0;
    const struct bytes taken = {cursor->data.data,
                                wanted < cursor->data.size ? wanted : cursor->data.size};
    cursor->data = bytes_after(cursor->data, taken.size);
    cursor->offset += taken.size;
    return taken;
}
