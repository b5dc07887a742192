#include "core/nontemporal.h"

#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

uint8_t *copy_nontemporal(uint8_t *to, struct bytes from) {
    size_t done = 0;
#ifdef __SSE2__
    const size_t before_line = -(uintptr_t)to % CACHE_LINE;
    if (from.size >= before_line + CACHE_LINE) {
        const size_t end = from.size - (from.size - before_line) % CACHE_LINE;
        memcpy(to, from.data, before_line);
        for (done = before_line; done < end; done += sizeof(__m128i))
            _mm_stream_si128((__m128i *)(to + done),
                             _mm_loadu_si128((const __m128i *)(from.data + done)));
        _mm_sfence();
    }
#endif
    return mempcpy(to + done, from.data + done, from.size - done);
}
