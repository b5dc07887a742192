#include "plan/chain.h"

#include <ctype.h>
#include <string.h>

#include "core/memory.h"
#include "core/nearest.h"
#include "plan/arguments.h"
#include "steps/tile.h"

/* Cuts a text into words in place. */
struct scanner {
    char *next;
    char separator; /* that ended the last word; 0 at the end of the text */
};

/* The text up to the next of `separators`, without its escapes and surrounding spaces. */
static const char *scan_word(struct scanner *scanner, const char *separators) {
    char *from = scanner->next;
    while (isspace((unsigned char)*from))
        from++;
    char *const word = from;
    char *to = word;
    for (; *from && !strchr(separators, *from); from++) {
        if (*from == '\\' && from[1] && strchr(",:\\", from[1]))
            from++;
        *to++ = *from;
    }
    scanner->separator = *from;
    scanner->next = *from ? from + 1 : from;
    while (to > word && isspace((unsigned char)to[-1]))
        to--;
    *to = '\0';
    return word;
}

/* What follows "=" after a name or key, or NULL. */
static const char *scan_value(struct scanner *scanner) {
    return scanner->separator == '=' ? scan_word(scanner, ",:") : NULL;
}

const struct step_kind *find_step_kind(const char *name, cuimg_error *error) {
    struct nearest nearest = {.typed = name};
    for (const struct step_kind *const *kind = step_kinds; *kind; kind++) {
        if (strcmp((*kind)->name, name) == 0)
            return *kind;
        nearest_offer(&nearest, (*kind)->name);
    }
    error_set(error, CUIMG_ERROR_USAGE, "unknown step '%.200s'", name);
    error_suggest(error, nearest.best);
    return NULL;
}

static bool parse_arguments(struct step *step, struct scanner *scanner, cuimg_error *error) {
    const char *value = scan_value(scanner);
    if (value && !step_set_argument(step, NULL, value, error))
        return false;
    while (scanner->separator == ':') {
        const char *key = scan_word(scanner, ",:=");
        value = scan_value(scanner);
        if (!step_set_argument(step, key, value ? value : "", error))
            return false;
    }
    return step_complete_arguments(step, error) &&
           (!step->kind->prepare || step->kind->prepare(step, error));
}

static bool parse_steps(struct chain *chain, cuimg_error *error) {
    struct scanner scanner = {.next = chain->words};
    do {
        if (chain->count == MAX_STEPS)
            return fail(error, CUIMG_ERROR_USAGE, "a chain has at most %d steps", MAX_STEPS);
        const char *name = scan_word(&scanner, ",:=");
        if (!*name)
            return fail(error, CUIMG_ERROR_USAGE, "step %d of the chain has no name",
                        chain->count + 1);
        if (chain->count > 0 && isdigit((unsigned char)*name))
            return fail(error, CUIMG_ERROR_USAGE,
                        "unknown step '%.200s'; a comma starts a new step, so write decimals with "
                        "a point and sizes with an x",
                        name);
        struct step *step = &chain->steps[chain->count++];
        step->kind = find_step_kind(name, error);
        if (!step->kind)
            return false;
        if (!parse_arguments(step, &scanner, error)) {
            error_prefix(error, "%s", name);
            return false;
        }
        if (step->kind == &tile_step && scanner.separator == ',')
            return fail(error, CUIMG_ERROR_USAGE, "tile: must be the last step of the chain");
    } while (scanner.separator == ',');
    return true;
}

struct chain *chain_parse(const char *text, cuimg_error *error) {
    size_t steps = 1;
    for (const char *c = text; *c && steps < MAX_STEPS; c++)
        steps += *c == ',';
    const size_t text_size = strlen(text) + 1;
    struct chain *chain =
        allocate_zeroed(1, sizeof *chain + steps * sizeof(struct step) + 2 * text_size, error);
    if (!chain)
        return NULL;
    chain->text = memcpy(&chain->steps[steps], text, text_size);
    chain->words = memcpy(chain->text + text_size, text, text_size);
    if (parse_steps(chain, error))
        return chain;
    chain_free(chain);
    return NULL;
}

void chain_free(struct chain *chain) {
    for (int i = 0; chain && i < chain->count; i++) {
        struct step *step = &chain->steps[i];
        if (step->prepared && step->kind->release)
            step->kind->release(step);
        free(step->prepared);
    }
    free(chain);
}
