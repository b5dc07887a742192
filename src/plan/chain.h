/* A parsed chain of steps. It never changes, so threads can share one. */
#pragma once

#include "steps/step.h"

enum { MAX_STEPS = 1000 };

struct chain {
    char *text;  /* as typed */
    char *words; /* a copy of the text, cut up into the arguments of the steps */
    int count;
    struct step steps[];
};

/* Reads any matrix files too. Every mistake in the text is CUIMG_ERROR_USAGE. */
struct chain *chain_parse(const char *text, cuimg_error *error);
void chain_free(struct chain *chain);

/* Fails with the nearest name where there is no such step. */
const struct step_kind *find_step_kind(const char *name, cuimg_error *error);
