// Asynchronous copies to shared memory, which here are done at once.
#pragma once

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

inline void __pipeline_memcpy_async(void *to, const void *from, size_t size_and_alignment) {
    if ((reinterpret_cast<uintptr_t>(to) | reinterpret_cast<uintptr_t>(from)) % size_and_alignment)
        abort();
    memcpy(to, from, size_and_alignment);
}

inline void __pipeline_commit() {
}

inline void __pipeline_wait_prior(size_t) {
}
