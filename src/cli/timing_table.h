/* What --timing prints. */
#pragma once

#include "cuimg.h"

/* To standard error. Other threads may still be adding to the timing. */
void print_timing(const cuimg_runner_state *state, const char *device, double wall_seconds);
