/* cuimg help [STEP], and the man page. Both come from the tables of commands, options and steps. */
#include <string.h>

#include "cli/completions.h"
#include "cli/messages.h"
#include "cli/page.h"

static const char CHAIN_SYNTAX[] =
    "STEPS is one or more of these, joined by commas and run in that order. In a file's name, put "
    "a backslash before a comma or a colon.";

static const char OPERAND_SYNTAX[] =
    "An INPUT is a file, a directory, a tar or zip archive, or - for standard input. The format of "
    "an OUTPUT follows its extension; a directory gets a mirror tree. Options can go anywhere "
    "before a --, and 'cuimg help COMMAND' lists those that a command takes.";

static const char *const EXAMPLES[] = {
    "cuimg smooth in.png out.png",
    "cuimg gray,smooth,resize=50% photos/ out/",
    "cuimg compare out/ reference/ --max-diff 1 --diff heatmaps/",
};

static const char *const EXIT_MEANINGS[] = {
    [EXIT_DONE] = "done, and all that was compared is within tolerance",
    [EXIT_DIFFERENT] = "images differ, or one has no counterpart",
    [EXIT_USAGE] = "wrong usage, or a file would be replaced; nothing was written",
    [EXIT_FILE_FAILED] = "some file failed, or none was found; the others were done",
    [EXIT_DEVICE_FAILED] = "the GPU that was asked for is not usable, or failed",
};

static void list_commands(const struct page_style *style) {
    for (int command = 0; command < COMMAND_COUNT; command++) {
        const struct command_kind *kind = &command_kinds[command];
        struct phrase usage = {"cuimg"};
        if (kind->name)
            phrase_add(&usage, " %s", kind->name);
        if (*kind->operands)
            phrase_add(&usage, " %s", kind->operands);
        style->item(1, usage.text, kind->summary);
    }
}

static void explain_option(const struct page_style *style, const struct option_kind *kind) {
    struct phrase term = {0};
    if (kind->letter)
        phrase_add(&term, "-%c, ", kind->letter);
    phrase_add(&term, "--%s", kind->name);
    if (kind->placeholder)
        phrase_add(&term, kind->value_optional ? "[=%s]" : " %s", kind->placeholder);
    style->item(1, term.text, kind->help);
}

static void list_options(const struct page_style *style, enum command command) {
    style->heading("Options");
    for (const struct option_kind *kind = option_kinds; kind->name; kind++)
        if (option_applies(kind, command))
            explain_option(style, kind);
}

/* The options that filtering does not take, under the names of the commands that do. */
static void list_other_options(const struct page_style *style) {
    unsigned last_takers = 0;
    for (const struct option_kind *kind = option_kinds; kind->name; kind++) {
        if (option_applies(kind, COMMAND_FILTER))
            continue;
        struct phrase takers = {0};
        for (int command = 0; command < COMMAND_COUNT; command++)
            if (option_applies(kind, (enum command)command))
                phrase_add(&takers, "%s %s", *takers.text ? " and" : "Options of",
                           command_kinds[command].name);
        if (kind->commands != last_takers)
            style->heading(takers.text);
        last_takers = kind->commands;
        explain_option(style, kind);
    }
}

/* The sections that end both the overview and the man page. */
static void finish_page(const struct page_style *style) {
    list_options(style, COMMAND_FILTER);
    list_other_options(style);
    style->heading("Exit status");
    for (size_t code = 0; code < COUNT_OF(EXIT_MEANINGS); code++) {
        struct phrase line = {0};
        phrase_add(&line, "%zu: %s", code, EXIT_MEANINGS[code]);
        style->paragraph(1, line.text);
    }
    style->heading("Examples");
    for (size_t i = 0; i < COUNT_OF(EXAMPLES); i++)
        style->example(1, EXAMPLES[i]);
}

static void add_param(struct phrase *phrase, const cuimg_parameter_info *param) {
    phrase_add(phrase, "%s%s=", param->key ? ":" : "", param->key ? param->key : "");
    if (!param->choices)
        phrase_add(phrase, "%s", param->placeholder);
    for (const char *const *choice = param->choices; choice && *choice; choice++)
        phrase_add(phrase, "%s%s", choice == param->choices ? "" : "|", *choice);
}

/* In brief, the keys are left out. */
static struct phrase step_usage(const cuimg_step_info *kind, bool brief) {
    struct phrase usage = {0};
    phrase_add(&usage, "%s", kind->name);
    for (int i = 0; i < kind->parameter_count; i++) {
        const cuimg_parameter_info *param = &kind->parameters[i];
        if (brief && param->key) {
            phrase_add(&usage, "[:...]");
            break;
        }
        phrase_add(&usage, "%s", param->required ? "" : "[");
        add_param(&usage, param);
        phrase_add(&usage, "%s", param->required ? "" : "]");
    }
    return usage;
}

static void explain_step(const struct page_style *style, int indent, const cuimg_step_info *kind) {
    style->paragraph(indent, kind->definition);
    for (int i = 0; i < kind->parameter_count; i++) {
        const cuimg_parameter_info *param = &kind->parameters[i];
        struct phrase term = {0}, text = {0};
        add_param(&term, param);
        phrase_add(&text, "%s", param->help);
        if (param->is_number)
            phrase_add(&text, "; from %.10g to %.10g", param->min, param->max);
        if (param->preset)
            phrase_add(&text, "; %s by default", param->preset);
        style->item(indent, term.text, text.text);
    }
}

static void print_step_help(const cuimg_step_info *kind) {
    printf("%s\n\n", step_usage(kind, false).text);
    explain_step(&terminal_style, 1, kind);
    terminal_style.heading("Example");
    terminal_style.example(1, kind->example);
}

static void print_command_help(enum command command) {
    const struct command_kind *kind = &command_kinds[command];
    printf("cuimg %s %s\n  %s\n", kind->name, kind->operands, kind->summary);
    list_options(&terminal_style, command);
}

static void print_overview(void) {
    const struct page_style *style = &terminal_style;
    puts("cuimg filters images, with the same result on the CPU and on a CUDA GPU.");
    style->heading("Usage");
    list_commands(style);
    putchar('\n');
    style->paragraph(1, OPERAND_SYNTAX);
    style->heading("Steps");
    style->paragraph(1, CHAIN_SYNTAX);
    putchar('\n');
    cuimg_step_info step;
    for (int i = 0; cuimg_step_at(i, &step); i++)
        style->item(1, step_usage(&step, true).text, step.summary);
    finish_page(style);
}

static void print_man_page(void) {
    const struct page_style *style = &roff_style;
    printf(".TH CUIMG 1 \"\" \"cuimg %s\" \"User Commands\"\n.nh\n.ad l\n", cuimg_version());
    style->heading("Name");
    puts("cuimg \\- filter images, with the same result on the CPU and on a CUDA GPU");
    style->heading("Synopsis");
    list_commands(style);
    style->heading("Description");
    style->paragraph(1, OPERAND_SYNTAX);
    style->heading("Steps");
    style->paragraph(1, CHAIN_SYNTAX);
    cuimg_step_info step;
    for (int i = 0; cuimg_step_at(i, &step); i++) {
        style->item(1, step_usage(&step, false).text, step.summary);
        explain_step(style, 2, &step);
    }
    finish_page(style);
}

/* A command, or the first step of a chain. */
static bool explain_topic(const char *topic, cuimg_error *error) {
    if (command_named(topic) != COMMAND_FILTER) {
        print_command_help(command_named(topic));
        return true;
    }
    struct phrase name = {0};
    phrase_add(&name, "%.*s", (int)strcspn(topic, "=:,"), topic);
    cuimg_step_info step;
    if (!cuimg_step_named(name.text, &step, error))
        return false;
    print_step_help(&step);
    return true;
}

enum exit_code help_command(const struct options *options) {
    const bool asked_by_name = options->command == COMMAND_HELP;
    cuimg_error error;
    if (options->completions)
        return print_completions(options->completions, &error) ? EXIT_DONE
                                                               : say_failure(NULL, &error);
    if (options->man)
        print_man_page();
    else if (!asked_by_name && options->command != COMMAND_FILTER)
        print_command_help(options->command);
    else if (options->operand_count > 0 && explain_topic(options->operands[0], &error))
        return EXIT_DONE;
    else if (options->operand_count > 0 && asked_by_name)
        return say_failure(NULL, &error);
    else
        print_overview();
    return EXIT_DONE;
}
