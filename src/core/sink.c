#include "core/sink.h"

#include <string.h>

static bool write_to_memory(struct sink *sink, const void *data, size_t size, cuimg_error *error) {
    return buffer_append(&((struct memory_sink *)sink)->buffer, data, size, error);
}

static bool rewrite_in_memory(struct sink *sink, const void *data, size_t size,
                              cuimg_error *error) {
    memcpy(((struct memory_sink *)sink)->buffer.data, data, size);
    return true;
}

struct memory_sink memory_sink(void) {
    return (struct memory_sink){.sink = {write_to_memory, rewrite_in_memory}};
}
