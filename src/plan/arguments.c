#include "plan/arguments.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core/nearest.h"
#include "core/number.h"

enum { CHOICES_TEXT_SIZE = 128 };

static int param_count(const struct step_kind *kind) {
    int count = 0;
    while (count < MAX_PARAMS && kind->params[count].help)
        count++;
    return count;
}

static const char *param_name(const struct param *param) {
    return param->key ? param->key : "the value";
}

/* "a|b|c", from a list that ends with NULL. */
static const char *join_words(const char *const *words, char text[CHOICES_TEXT_SIZE]) {
    text[0] = '\0';
    for (; *words; words++) {
        const size_t length = strlen(text);
        snprintf(text + length, CHOICES_TEXT_SIZE - length, "%s%s", length ? "|" : "", *words);
    }
    return text;
}

/* What to type for the parameter. */
static const char *describe_value(const struct param *param, char text[CHOICES_TEXT_SIZE]) {
    return param->choices ? join_words(param->choices, text) : param->placeholder;
}

static bool parse_choice(const struct param *param, struct argument *argument, cuimg_error *error) {
    struct nearest nearest = {.typed = argument->text};
    for (int i = 0; param->choices[i]; i++) {
        if (strcmp(param->choices[i], argument->text) == 0) {
            argument->choice = i;
            return true;
        }
        nearest_offer(&nearest, param->choices[i]);
    }
    char choices[CHOICES_TEXT_SIZE];
    error_set(error, CUIMG_ERROR_USAGE, "%s must be one of %s, not '%.200s'", param_name(param),
              describe_value(param, choices), argument->text);
    error_suggest(error, nearest.best);
    return false;
}

static bool parse_ranged(const struct param *param, struct argument *argument, cuimg_error *error) {
    const bool whole = param->type == PARAM_INTEGER;
    const char *end = parse_number(argument->text, &argument->number);
    if (end && !*end && argument->number >= param->min && argument->number <= param->max &&
        (!whole || argument->number == floor(argument->number)))
        return true;
    return fail(error, CUIMG_ERROR_USAGE, "%s must be a %s from %.10g to %.10g, not '%.200s'",
                param_name(param), whole ? "whole number" : "number", param->min, param->max,
                argument->text);
}

static bool parse_argument(const struct param *param, struct argument *argument, const char *text,
                           cuimg_error *error) {
    argument->text = text;
    switch (param->type) {
    case PARAM_CHOICE:
        return parse_choice(param, argument, error);
    case PARAM_INTEGER:
    case PARAM_REAL:
        return parse_ranged(param, argument, error);
    default:
        return true;
    }
}

/* The parameter's index, or -1. */
static int find_param(const struct step_kind *kind, const char *key, cuimg_error *error) {
    struct nearest nearest = {.typed = key ? key : ""};
    const char *keys[MAX_PARAMS + 1] = {NULL};
    for (int i = 0, count = 0; i < param_count(kind); i++) {
        const char *own = kind->params[i].key;
        if (own && key ? strcmp(own, key) == 0 : own == key)
            return i;
        if (own)
            nearest_offer(&nearest, keys[count++] = own);
    }
    char text[CHOICES_TEXT_SIZE];
    if (key && nearest.best)
        error_set(error, CUIMG_ERROR_USAGE, "unknown key '%.200s'", key);
    else if (key && keys[0])
        error_set(error, CUIMG_ERROR_USAGE, "unknown key '%.200s'; it takes %s", key,
                  join_words(keys, text));
    else if (key)
        error_set(error, CUIMG_ERROR_USAGE, "takes no keys, but was given '%.200s'", key);
    else if (keys[0])
        error_set(error, CUIMG_ERROR_USAGE, "takes no value, only keys, as in %s:%s=...",
                  kind->name, keys[0]);
    else
        error_set(error, CUIMG_ERROR_USAGE, "takes no value");
    error_suggest(error, key ? nearest.best : NULL);
    return -1;
}

static bool fail_for_want_of(const struct step_kind *kind, const struct param *param,
                             cuimg_error *error) {
    char choices[CHOICES_TEXT_SIZE];
    return fail(error, CUIMG_ERROR_USAGE, "needs a value: %s%s%s=%s", kind->name,
                param->key ? ":" : "", param->key ? param->key : "",
                describe_value(param, choices));
}

bool step_set_argument(struct step *step, const char *key, const char *value, cuimg_error *error) {
    const int index = find_param(step->kind, key, error);
    if (index < 0)
        return false;
    const struct param *param = &step->kind->params[index];
    struct argument *argument = &step->args[index];
    if (argument->given)
        return fail(error, CUIMG_ERROR_USAGE, "%s is given twice", param_name(param));
    if (!*value)
        return fail_for_want_of(step->kind, param, error);
    argument->given = true;
    return parse_argument(param, argument, value, error);
}

bool step_complete_arguments(struct step *step, cuimg_error *error) {
    for (int i = 0; i < param_count(step->kind); i++) {
        const struct param *param = &step->kind->params[i];
        if (step->args[i].given)
            continue;
        if (param->required)
            return fail_for_want_of(step->kind, param, error);
        if (param->preset && !parse_argument(param, &step->args[i], param->preset, error))
            return false;
    }
    return true;
}
