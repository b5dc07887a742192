#include "cli/options.h"

#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cli/commands.h"

/* What getopt_long() returns besides letters. */
enum { OPERAND = 1, MISSING_VALUE = ':', MISTAKE = '?', FIRST_LONG_OPTION = 256 };

struct getopt_tables {
    char letters[2 * MAX_OPTIONS + 3];
    struct option names[MAX_OPTIONS];
};

static void fill_getopt_tables(struct getopt_tables *tables) {
    /* Asks for operands in their order, and for no messages. */
    *tables = (struct getopt_tables){.letters = "-:"};
    char *letter = tables->letters + strlen(tables->letters);
    for (int i = 0; option_kinds[i].name; i++) {
        const struct option_kind *kind = &option_kinds[i];
        tables->names[i] = (struct option){kind->name,
                                           kind->value_optional ? optional_argument
                                           : kind->placeholder  ? required_argument
                                                                : no_argument,
                                           NULL, FIRST_LONG_OPTION + i};
        if (kind->letter)
            *letter++ = (char)kind->letter;
        if (kind->letter && kind->placeholder)
            *letter++ = ':';
    }
}

static const struct option_kind *option_of_code(int code) {
    for (int i = 0; option_kinds[i].name; i++)
        if (code == FIRST_LONG_OPTION + i || (code != 0 && code == option_kinds[i].letter))
            return &option_kinds[i];
    return NULL;
}

static bool refuse_option(int code, const char *word, cuimg_error *error) {
    const struct option_kind *kind = option_of_code(optopt);
    if (kind && code == MISSING_VALUE)
        return refuse(error, "--%s needs a value: --%s %s", kind->name, kind->name,
                      kind->placeholder);
    if (kind)
        return refuse(error, "--%s takes no value", kind->name);
    if (optopt != 0)
        return refuse(
            error, "unknown option in '%.200s'; put -- before names that start with a dash", word);
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(word + 2, "="), word + 2);
    const char *names[MAX_OPTIONS];
    for (int i = 0; (names[i] = option_kinds[i].name); i++)
        continue;
    const char *meant = cuimg_suggest(name, names);
    if (meant)
        return refuse(error, "unknown option '--%s'; did you mean '--%s'?", name, meant);
    return refuse(error, "unknown option '--%s'; 'cuimg help' lists them", name);
}

/* After a whole command, the value in `-q 80` or `--strip gps` would pass for a new OUTPUT. */
static bool check_operand(const char *before, const char *operand, cuimg_error *error) {
    const bool is_strip = strcmp(before, "--strip") == 0 &&
                          (strcmp(operand, "all") == 0 || strcmp(operand, "gps") == 0);
    const bool is_quality = strcmp(before, "-q") == 0 && !operand[strspn(operand, "0123456789")];
    if (!(is_strip || is_quality) || !*operand || access(operand, F_OK) == 0)
        return true;
    return refuse(error, "%s %s: write %s%s, or ./%s if that is a path", before, operand,
                  is_strip ? "--strip=" : "--quality ", operand, operand);
}

/* Gathers the operands at the start of argv, over words that have been read. */
static bool read_words(struct options *options, bool given[MAX_OPTIONS], int argc, char **argv,
                       cuimg_error *error) {
    struct getopt_tables tables;
    fill_getopt_tables(&tables);
    options->operands = argv + 1;
    for (const char *before = "", *word;; before = word) {
        word = argv[optind];
        const int code = getopt_long(argc, argv, tables.letters, tables.names, NULL);
        if (code == -1)
            break;
        if (code == OPERAND) {
            if (options->operand_count >= command_kinds[COMMAND_FILTER].min_operands &&
                !check_operand(before, optarg, error))
                return false;
            options->operands[options->operand_count++] = optarg;
            continue;
        }
        if (code == MISSING_VALUE || code == MISTAKE)
            return refuse_option(code, word, error);
        const struct option_kind *kind = option_of_code(code);
        given[kind - option_kinds] = true;
        if (!kind->parse(kind, optarg, (char *)options + kind->field, error))
            return refuse(error, "--%s: %s", kind->name, error->message);
    }
    while (optind < argc)
        options->operands[options->operand_count++] = argv[optind++];
    return true;
}

/* The command that a word is nearer to than to any step, or NULL. */
static const char *mistyped_command(const char *typed) {
    enum { MAX_WORDS = 256 };
    const char *words[MAX_WORDS] = {0};
    int count = 0;
    cuimg_step_info step;
    while (count < MAX_WORDS - COMMAND_COUNT && cuimg_step_at(count, &step))
        words[count++] = step.name;
    for (int command = COMMAND_FILTER + 1; command < COMMAND_COUNT; command++)
        words[count++] = command_kinds[command].name;
    const char *meant = cuimg_suggest(typed, words);
    return meant && command_named(meant) != COMMAND_FILTER ? meant : NULL;
}

/* A first word that names no command is a chain of steps, unless it is a mistyped command. */
static bool choose_command(struct options *options, cuimg_error *error) {
    if (options->operand_count == 0)
        return true;
    const char *typed = options->operands[0];
    options->command = command_named(typed);
    if (options->command != COMMAND_FILTER) {
        options->operands++;
        options->operand_count--;
        return true;
    }
    const char *meant = options->help || strpbrk(typed, "=:,") ? NULL : mistyped_command(typed);
    return !meant || refuse(error, "unknown command '%.200s'; did you mean '%s'?", typed, meant);
}

static bool check_against_command(const struct options *options, const bool given[MAX_OPTIONS],
                                  cuimg_error *error) {
    const struct command_kind *command = &command_kinds[options->command];
    for (int i = 0; option_kinds[i].name; i++)
        if (given[i] && !option_applies(&option_kinds[i], options->command))
            return refuse(error, "--%s does not apply to %s", option_kinds[i].name,
                          command->name ? command->name : "filtering");
    const int least = command->min_operands - (options->files_from ? 1 : 0);
    if (options->operand_count >= least && options->operand_count <= command->max_operands)
        return true;
    if (!command->name && options->operand_count == 2 && access(options->operands[0], F_OK) == 0)
        return refuse(error, "usage: cuimg %s; the step copy converts without changing any pixel",
                      command->operands);
    return refuse(error, "usage: cuimg %s%s%s; 'cuimg help' says more",
                  command->name ? command->name : "",
                  command->name && *command->operands ? " " : "", command->operands);
}

bool parse_command_line(struct options *options, int argc, char **argv, cuimg_error *error) {
    *options = (struct options){
        .shard = {.count = 1},
        .max_diff = NAN,
        .rtol = NAN,
        .min_psnr = NAN,
        .min_ssim = NAN,
    };
    bool given[MAX_OPTIONS] = {0};
    if (!read_words(options, given, argc, argv, error) || !choose_command(options, error))
        return false;
    if (options->runner.threads == 0)
        options->runner.threads = cuimg_default_threads();
    return options->help || options->version || check_against_command(options, given, error);
}
