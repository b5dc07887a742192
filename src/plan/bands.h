/* The band planner, which takes an image of any size through a plan in bounded memory.
 *
 * Each operation reads from a window that slides down its input. Asking for output rows fills the
 * last window from the operation before it, and so on up to the source, so no row is made twice.
 * The CPU sizes the windows for its caches, and the GPU for its memory budget. An operation that
 * needs its whole input simply has a window as tall as that. */
#pragma once

#include "core/rows.h"
#include "ops/plan.h"

struct band_sizes {
    int64_t band_bytes; /* about how much moves through a window at a time */
    int64_t pitch_alignment;
    int threads; /* of the CPU that share each band, and each want efficient_rows of it */
};

struct band_backend;

/* Copies the rows of `to` from a view that has them. */
typedef bool row_copier(struct band_backend *backend, const struct view *to,
                        const struct view *from, int64_t row_size, cuimg_error *error);

/* What differs between the CPU and the GPU. */
struct band_backend {
    struct band_sizes sizes;
    bool on_host; /* so that operations can use the source's and the reader's memory directly */
    void *(*allocate)(struct band_backend *backend, size_t size, cuimg_error *error);
    void (*release)(struct band_backend *backend, void *memory);
    /* Reads the next rows of `source` into a window. */
    bool (*load)(struct band_backend *backend, struct row_source *source, const struct view *to,
                 cuimg_error *error);
    row_copier *copy;    /* within a window */
    row_copier *deliver; /* from the last window to the reader */
    /* Runs operation `index` of the plan, after its survey if this is its first band. */
    bool (*run)(struct band_backend *backend, int index, const struct view *in,
                const struct view *out, cuimg_error *error);
    void (*destroy)(struct band_backend *backend);
};

/* The bytes of all windows together, on a back end that is not on the host. */
uint64_t bands_memory(const struct plan *plan, const struct band_sizes *sizes);

/* The result's rows. Takes over `backend`, even on failure. */
struct row_source *bands_open(const struct plan *plan, struct row_source *input,
                              struct band_backend *backend, cuimg_error *error);
