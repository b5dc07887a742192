#include "tests/emulator/faults.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* Unset until now, since the allocator is called before the environment or a sanitizer is ready. */
static const char *machine, *fault, *witness;

__attribute__((constructor)) static void read_environment(void) {
    machine = getenv("CUIMG_TEST_MACHINE");
    fault = getenv("CUIMG_FAULT");
    witness = getenv("CUIMG_FAULT_WITNESS");
}

bool machine_is(const char *condition) {
    return machine && strcmp(machine, condition) == 0;
}

bool fault_is_due(const char *kind) {
    static atomic_long calls;
    if (!fault)
        return false;
    const size_t length = strlen(kind);
    if (strncmp(fault, kind, length) != 0 || fault[length] != ':' ||
        ++calls != strtol(fault + length + 1, NULL, 10))
        return false;
    if (witness)
        mknod(witness, S_IFREG | S_IRUSR, 0);
    return true;
}
