/* Finds the word that a user most likely meant. */
#pragma once

#include "core/error.h"

/* Start with {.typed = ...}, offer every valid word, and read `best`. It stays NULL unless a word
 * is a slip or two away, starts the same, or is a known synonym. */
struct nearest {
    const char *typed;
    const char *best;
    int distance;
};

void nearest_offer(struct nearest *nearest, const char *word);

/* Ends the error's message with "did you mean `word`", unless that is NULL. */
void error_suggest(cuimg_error *error, const char *word);
