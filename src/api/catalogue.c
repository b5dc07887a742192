#include "api/context.h"
#include "core/nearest.h"
#include "formats/format.h"
#include "plan/chain.h"

_Static_assert((int)MAX_PARAMS <= CUIMG_MAX_PARAMETERS, "every parameter can be described");

static bool describe_step(const struct step_kind *kind, cuimg_step_info *info) {
    if (!kind)
        return false;
    *info = (cuimg_step_info){.name = kind->name,
                              .summary = kind->summary,
                              .definition = kind->definition,
                              .example = kind->examples[0]};
    for (int i = 0; i < MAX_PARAMS && kind->params[i].help; i++) {
        const struct param *param = &kind->params[i];
        info->parameters[info->parameter_count++] = (cuimg_parameter_info){
            .key = param->key,
            .choices = param->choices,
            .placeholder = param->placeholder,
            .preset = param->preset,
            .help = param->help,
            .required = param->required,
            .is_number = param->type == PARAM_INTEGER || param->type == PARAM_REAL,
            .min = param->min,
            .max = param->max};
    }
    return true;
}

bool cuimg_step_at(int index, cuimg_step_info *info) {
    int reached = 0;
    while (step_kinds[reached] && reached != index)
        reached++;
    return describe_step(step_kinds[reached], info);
}

bool cuimg_step_named(const char *name, cuimg_step_info *info, cuimg_error *error) {
    return describe_step(find_step_kind(name, OR_ZEROS(cuimg_error, error)), info);
}

const char *cuimg_format_names(void) {
    return format_names();
}

const char *cuimg_format_named(const char *extension) {
    const struct format *format = format_named(extension);
    return format ? format->name : NULL;
}

const char *cuimg_suggest(const char *typed, const char *const *words) {
    struct nearest nearest = {.typed = typed};
    for (; *words; words++)
        nearest_offer(&nearest, *words);
    return nearest.best;
}
