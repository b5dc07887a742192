#include "core/sink.h"

static bool write_to_memory(struct sink *sink, const void *data, size_t size, cuimg_error *error) {
    return buffer_append(&((struct memory_sink *)sink)->buffer, data, size, error);
}

struct memory_sink memory_sink(void) {
    return (struct memory_sink){.sink = {write_to_memory}};
}
