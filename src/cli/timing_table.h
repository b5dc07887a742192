/* What --timing prints. */
#pragma once

#include "core/timing.h"

/* To standard error. Other threads may still be adding to the timing. */
void print_timing(struct timing *timing, const char *device, double wall_seconds);
