/* Checks what the user gave a step against the step's parameters. */
#pragma once

#include "steps/step.h"

/* A NULL key is the value that follows the step's name. The step keeps the `value` pointer. */
bool step_set_argument(struct step *step, const char *key, const char *value, cuimg_error *error);

/* Fills in the presets, and fails if a required argument is missing. */
bool step_complete_arguments(struct step *step, cuimg_error *error);
