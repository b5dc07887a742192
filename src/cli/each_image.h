/* The loop of info and stats: over the inputs on all threads, and with --pages over their pages. */
#pragma once

#include "cli/input_file.h"

/* What a result is about. */
struct subject {
    const char *path;
    int64_t page; /* from 1 with --pages, and else 0 */
    const cuimg_warnings *warnings;
};

struct image_loop {
    struct reader *reader;
    size_t result_size;
    void *user;
    /* Fills in a result that starts as zeros, from a file that has been examined. A failure leaves
     * nothing in it to free, and ends the file. */
    bool (*work)(void *user, struct input_file *input, cuimg_claim *claim, void *result,
                 cuimg_error *error);
    /* For each result, in order. Failures and warnings are reported by the loop. */
    void (*report)(void *user, const struct subject *subject, void *result);
};

void for_each_image(const struct image_loop *loop);

/* Prints "PATH: text", or "PATH: page N: text". */
void print_about(const struct subject *subject, const char *text);

/* Begins a JSON line with `file`, and with `page` if there is one. */
struct json json_begin_about(const struct subject *subject);
