/* Stands before AddressSanitizer's allocator, so that the libraries' allocations can fail too. */
#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "tests/emulator/faults.h"

#define EXPORTED __attribute__((visibility("default")))

void *__interceptor_malloc(size_t size);
void *__interceptor_calloc(size_t count, size_t size);
void *__interceptor_realloc(void *memory, size_t size);
int __interceptor_posix_memalign(void **memory, size_t alignment, size_t size);

/* Not from stdlib.h, which gives the parameters other names. */
EXPORTED void *malloc(size_t size);
EXPORTED void *calloc(size_t count, size_t size);
EXPORTED void *realloc(void *memory, size_t size);
EXPORTED int posix_memalign(void **memory, size_t alignment, size_t size);

static bool fails(const void *caller) {
    if (machine_is("blocked-heap"))
        errno = ENOMEM;
    if (!fault_is_due("memory"))
        return false;
    /* The sanitizer asks libc for each new thread's attributes, and cannot do without them. */
    Dl_info place;
    if (gettid() != getpid() && dladdr(caller, &place) && strstr(place.dli_fname, "/libc.so"))
        return false;
    errno = ENOMEM;
    return true;
}

void *malloc(size_t size) {
    return fails(__builtin_return_address(0)) ? NULL : __interceptor_malloc(size);
}

void *calloc(size_t count, size_t size) {
    return fails(__builtin_return_address(0)) ? NULL : __interceptor_calloc(count, size);
}

void *realloc(void *memory, size_t size) {
    return fails(__builtin_return_address(0)) ? NULL : __interceptor_realloc(memory, size);
}

int posix_memalign(void **memory, size_t alignment, size_t size) {
    return fails(__builtin_return_address(0))
               ? ENOMEM
               : __interceptor_posix_memalign(memory, alignment, size);
}
