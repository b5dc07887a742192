/* Trouble that a test asks for through the environment. */
#pragma once

#include "kernels/common/qualifiers.h"

/* Whether CUIMG_TEST_MACHINE is this: no-driver, old-driver, no-device, no-kernel-image, no-memory,
 * blocked-heap, slow-cpu or slow-disk. */
C_LINKAGE bool machine_is(const char *condition);

/* With CUIMG_FAULT=KIND:N, true for the Nth call that names that kind, counted from 1. That call
 * also creates the file CUIMG_FAULT_WITNESS, by which a test knows that it was reached. */
C_LINKAGE bool fault_is_due(const char *kind);
