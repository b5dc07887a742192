/* Finds the word that a user most likely meant. */
#pragma once

/* Start with {.typed = ...}, offer every valid word, and read `best`. It stays NULL unless a word
 * is a slip or two away, starts the same, or is a known synonym. */
struct nearest {
    const char *typed;
    const char *best;
    int distance;
};

void nearest_offer(struct nearest *nearest, const char *word);
