/* An input of a reporting command, on its way to an image. */
#pragma once

#include "cli/reader.h"

struct input_file {
    cuimg_warnings *warnings; /* or NULL */

    char path[CUIMG_PATH_SIZE];
    cuimg_entry *entry; /* NULL once its last image has been loaded */
    const void *bytes;  /* the entry's, of raw samples and for verify */
    size_t size;
    bool is_raw;
    uint64_t page;       /* as in cuimg_load_options */
    int64_t page_number; /* from 1 with --pages, and else 0 */
    cuimg_file_info info;
    cuimg_image image;
};

/* Start with the first member. The errors of these functions leave out the path. */

/* Judges an entry by its header and fills in `info`, with a claim for the file itself. */
bool input_file_open(struct input_file *input, const struct reader *reader,
                     const cuimg_listing *listing, int64_t index, cuimg_claim *claim,
                     cuimg_error *error);

static inline bool input_file_has_more_pages(const struct input_file *input) {
    return input->page && input->info.next_page;
}

/* Frees the image, and fills in `info` anew. */
bool input_file_next_page(struct input_file *input, const struct reader *reader,
                          cuimg_error *error);

/* Puts "page N: " before the message, unless it is the first. */
void blame_page(cuimg_error *error, const struct input_file *input);

/* The memory of the image, and all that loading it takes. */
uint64_t input_file_image_bytes(const struct input_file *input);
uint64_t input_file_loading_bytes(const struct input_file *input);

/* Then either of: decoding it without keeping the pixels, and loading it. */
bool input_file_check(struct input_file *input, const struct reader *reader, cuimg_error *error);
bool input_file_load(struct input_file *input, const struct reader *reader, cuimg_error *error);

/* Even after a failure. */
void input_file_free(struct input_file *input);
