#include "run/record/recipe.h"

#include <stdio.h>
#include <string.h>

#include "plan/planner.h"
#include "storage/fingerprint.h"

struct option {
    const char *name;
    int64_t value; /* 0 for the default */
};

/* Defaults are left out, so that a new option does not make every old recipe another. */
static uint64_t digest_options(uint64_t digest, const struct option *options, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (options[i].value != 0)
            digest = digest_bytes(digest_text(digest, options[i].name), &options[i].value,
                                  sizeof options[i].value);
    return digest;
}

static bool add_file(struct recipe_summary *summary, const char *path, cuimg_error *error) {
    struct stat status;
    struct fingerprint content;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        content.digest = unique_number(); /* a pipe cannot be read again, so it matches nothing */
    } else if (!fingerprint_file(path, &content, &status, error)) {
        error_prefix(error, "%s", path);
        return false;
    }
    summary->digest = digest_bytes(summary->digest, &content.digest, sizeof content.digest);
    if (nanoseconds_of(status.st_mtim) > summary->files_changed)
        summary->files_changed = nanoseconds_of(status.st_mtim);
    return true;
}

static bool add_step(struct recipe_summary *summary, const struct step *step, cuimg_error *error) {
    summary->digest = digest_text(digest_text(summary->digest, ","), step->kind->name);
    for (int i = 0; i < MAX_PARAMS; i++) {
        const struct param *param = &step->kind->params[i];
        if (!step->args[i].given)
            continue;
        summary->digest = digest_text(summary->digest, param->key ? param->key : "");
        if (param->type != PARAM_FILE)
            summary->digest = digest_text(summary->digest, step->args[i].text);
        else if (!add_file(summary, step->args[i].text, error))
            return false;
    }
    return true;
}

static const char *yes_or_no(bool yes) {
    return yes ? "yes" : "no";
}

static uint64_t digest_as_dated(const struct recipe *recipe, const struct format *format) {
    char compression[16] = "fast", options[256];
    if (recipe->write.compression != FAST_COMPRESSION)
        snprintf(compression, sizeof compression, "%d", recipe->write.compression);
    const int length = snprintf(
        options, sizeof options,
        "format: %s\nquality: %d\ncompression: %s\nstrip: %s\nno-orient: %s\nfirst-frame: %s\n"
        "steps: ",
        format ? format->name : "by extension", recipe->write.quality, compression,
        yes_or_no(recipe->write.strip), yes_or_no(recipe->no_orient),
        yes_or_no(recipe->read.first_frame));
    const char *steps = recipe->chain->text;
    const uint64_t start = digest_bytes(0, options, (size_t)length);
    return digest_bytes(digest_bytes(start, steps, strlen(steps)), "\n", 1);
}

bool summarise_recipe(struct recipe_summary *summary, const struct recipe *recipe,
                      const struct format *format, cuimg_error *error) {
    const struct write_options *write = &recipe->write;
    const struct option first_options[] = {
        {"quality", write->quality - DEFAULT_QUALITY},
        {"compression", write->compression - FAST_COMPRESSION},
        {"strip", write->strip},
        {"no-orient", recipe->no_orient},
        {"first-frame", recipe->read.first_frame},
    };
    const struct option later_options[] = {
        {"labels", recipe->read.labels},       {"subsampling", write->subsampling},
        {"progressive", write->progressive},   {"keep-quality", write->keep_quality},
        {"strip-colour", write->strip_colour}, {"strip-gps", write->strip_gps},
        {"pages", recipe->read.pages},         {"seed", (int64_t)recipe->seed},
        {"lossless", write->lossless},
    };
    const uint64_t first = digest_options(digest_text(0, format ? format->name : ""), first_options,
                                          COUNT_OF(first_options));
    const uint64_t all = digest_options(first, later_options, COUNT_OF(later_options));
    *summary =
        (struct recipe_summary){.digest = all,
                                .is_random = chain_is_random(recipe->chain),
                                .dated_digest = all == first ? digest_as_dated(recipe, format) : 0};
    for (int i = 0; i < recipe->chain->count; i++)
        if (!add_step(summary, &recipe->chain->steps[i], error))
            return false;
    return true;
}
