/* The table of steps, which drives parsing, help, the man page, the tests and the benchmark. */
#pragma once

#include "ops/plan.h"

enum param_type {
    PARAM_INTEGER, /* from min to max */
    PARAM_REAL,    /* from min to max */
    PARAM_CHOICE,  /* one of choices */
    PARAM_TEXT,    /* for prepare() to make sense of */
    PARAM_FILE     /* a path, whose contents prepare() reads */
};

struct param {
    const char *key;         /* NULL for the value that follows the step's own name */
    const char *placeholder; /* stands for the value in help, unless there are choices */
    enum param_type type;
    double min, max;
    const char *const *choices; /* ends with NULL */
    const char *preset;         /* the default, as a user would type it */
    bool required;
    const char *help; /* NULL ends the list */
};

struct argument {
    const char *text; /* as typed, or the preset; NULL if there is neither */
    bool given;
    double number;
    int choice;
};

enum { MAX_PARAMS = 8, MAX_EXAMPLES = 12 };

/* A step as it stands in a chain. */
struct step {
    const struct step_kind *kind;
    struct argument args[MAX_PARAMS]; /* in the order of kind->params */
    void *prepared;                   /* one allocation, freed with the chain */
};

struct step_kind {
    const char *name;
    const char *summary;    /* a few words */
    const char *definition; /* the exact result, in a few sentences */
    struct param params[MAX_PARAMS];
    bool takes_float;   /* false for a step that is defined on whole counts */
    bool takes_labels;  /* under plan->labels it makes no new values, or plan() refuses */
    bool reads_colours; /* it needs plan->profile */
    /* Chains that between them reach every kernel of the step, with files named from samples/.
     * The tests run each on both back ends. Help shows the first, and the benchmark times it. */
    const char *examples[MAX_EXAMPLES];

    /* Optional: the checks and work that need no image, done once when the chain is parsed. */
    bool (*prepare)(struct step *step, cuimg_error *error);
    /* Optional: frees what step->prepared, which is not NULL, points to in turn. */
    void (*release)(struct step *step);
    /* Appends the operations, if it has any, for an image of plan->out. The caller names the step
     * in errors. */
    bool (*plan)(const struct step *step, struct plan *plan, cuimg_error *error);
    /* Optional: whether the step only moves pixels, so that palette indices survive it. */
    bool (*only_moves_pixels)(const struct step *step);
    /* Optional: whether black and white stays so, though the step does more than move pixels. */
    bool (*keeps_bilevel)(const struct step *step);
    /* Optional: whether plan() calls plan_random(), so that no two items can share a plan. */
    bool (*is_random)(const struct step *step);
};

/* Ends with NULL. */
extern const struct step_kind *const step_kinds[];

/* The usual value of only_moves_pixels and keeps_bilevel. */
bool always(const struct step *step);

/* In the order of enum border. */
extern const char *const border_names[];

#define BORDER_PARAM(default_name)                                                                 \
    {                                                                                              \
        .key = "border", .type = PARAM_CHOICE, .choices = border_names, .preset = (default_name),  \
        .help =                                                                                    \
            "beyond the edge: leave taps out, reflect without repeating the edge, or repeat it"    \
    }
