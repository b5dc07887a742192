/* Turns the table of steps into cmocka tests. */
#pragma once

#include "tests/kernels/trial.h"

typedef void chain_test(const struct chain *chain);

/* Chains in which operations feed each other. Ends with NULL. */
extern const char *const mixed_chains[];

/* Where a chain starts in whatever takes turns, so that a step's examples differ in that too. */
unsigned first_turn(const struct chain *chain);

/* All of main(). Runs `test` on the first `examples_each` examples of every step, and on the
 * `chains`, which end with NULL. Arguments narrow that down: each is a step's name or a chain of
 * its own, and I/N keeps every Nth test from the Ith on. */
int run_examples(int argc, char **argv, chain_test *test, int examples_each,
                 const char *const *chains);
