#include "faults.h"

#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <unistd.h>

namespace emulator {

bool machine_is(const char *condition) {
    static const char *const machine = getenv("CUIMG_EMULATOR_MACHINE");
    return machine && strcmp(machine, condition) == 0;
}

bool call_must_fail() {
    static const char *const chosen = getenv("CUIMG_EMULATOR_FAIL_CALL");
    static long calls;
    if (!chosen || ++calls != strtol(chosen, nullptr, 10))
        return false;
    if (const char *witness = getenv("CUIMG_FAULT_WITNESS"))
        close(creat(witness, 0600));
    return true;
}

} // namespace emulator
