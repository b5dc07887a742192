// Trouble that a test asks for through the environment.
#pragma once

namespace emulator {

// Whether CUIMG_EMULATOR_MACHINE is this: no-driver, old-driver, no-device, no-kernel-image or
// no-memory.
bool machine_is(const char *condition);

// Counts a runtime call, and tells whether it is number CUIMG_EMULATOR_FAIL_CALL, counted from 1.
// That call also creates the file CUIMG_FAULT_WITNESS, by which a test knows that it was reached.
bool call_must_fail();

} // namespace emulator
