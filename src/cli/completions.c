/* The three scripts hold the same lists of words, and differ in the few lines that pick one. */
#include "cli/completions.h"

#include <stdio.h>
#include <string.h>

#include "cli/commands.h"
#include "cli/page.h"

struct shell {
    const char *name;
    const char *head; /* defines _cuimg_words, up to its first case */
    const char *case_start, *case_middle, *case_end;
    const char *tail;
};

/* `_cuimg_words KEY` prints one list, and fails if there is none. Its keys are:
 *
 *     commands, steps     the names
 *     options@COMMAND     those that it takes; for filtering, COMMAND is empty
 *     --OPTION            its values, or FILE; it is there only if the next word is the value
 *     --OPTION=           the same for an option whose value must be joined to it
 *     STEP:               its keys
 *     STEP=, STEP:KEY=    the choices */

/* Sets `command`, `operands` and `option` from the words before the cursor, and then `lead`, the
 * part of the word that stays, and `list`. Both bash and zsh can run it. */
#define CHOOSE_LIST                                                                                \
    "    esac\n"                                                                                   \
    "}\n"                                                                                          \
    "_cuimg_choose() {\n"                                                                          \
    "    local typed=$1 word command= operands=0 option= step\n"                                   \
    "    shift\n"                                                                                  \
    "    for word; do\n"                                                                           \
    "        if [[ -n $option ]]; then option=\n"                                                  \
    "        elif [[ $word == -?* ]]; then\n"                                                      \
    "            _cuimg_words \"$word\" >/dev/null && option=$word\n"                              \
    "        elif ((operands++ == 0)) && _cuimg_words \"options@$word\" >/dev/null; then\n"        \
    "            command=$word\n"                                                                  \
    "        fi\n"                                                                                 \
    "    done\n"                                                                                   \
    "    lead= list=FILE\n"                                                                        \
    "    if [[ -n $option ]]; then list=$(_cuimg_words \"$option\")\n"                             \
    "    elif [[ $typed == --*=* ]]; then\n"                                                       \
    "        lead=${typed%%=*}=\n"                                                                 \
    "        list=$(_cuimg_words \"$lead\" || _cuimg_words \"${typed%%=*}\")\n"                    \
    "    elif [[ $typed == -* ]]; then list=$(_cuimg_words \"options@$command\")\n"                \
    "    elif ((operands == 0)) || [[ $operands$command == 1verify || $command == help ]]; then\n" \
    "        lead=${typed%\"${typed##*[,:=]}\"} step=${typed##*,}\n"                               \
    "        case $lead in\n"                                                                      \
    "        *:) list=$(_cuimg_words \"${step%%[:=]*}:\") ;;\n"                                    \
    "        *=)\n"                                                                                \
    "            [[ $step == *:* ]] && step=${step%%[:=]*}:${step##*:}\n"                          \
    "            list=$(_cuimg_words \"${step%%=*}=\" || echo FILE) ;;\n"                          \
    "        *)\n"                                                                                 \
    "            list=$(_cuimg_words steps)\n"                                                     \
    "            [[ -n $lead || $command == verify ]] || list+=\" $(_cuimg_words commands)\" ;;\n" \
    "        esac\n"                                                                               \
    "    fi\n"                                                                                     \
    "}\n"

#define WORDS_FUNCTION "_cuimg_words() {\n    case $1 in\n"
#define NO_LIST "    *) return 1 ;;\n"

static const char BASH_TAIL[] = NO_LIST CHOOSE_LIST
    "_cuimg() {\n"
    "    # Bash cuts words at = and :, so the line is cut anew.\n"
    "    local line=${COMP_LINE:0:COMP_POINT} typed= words lead list kept\n"
    "    read -a words <<<\"$line\"\n"
    "    [[ $line == *[^\\\\][[:space:]] ]] || { typed=${words[-1]}; unset 'words[-1]'; }\n"
    "    _cuimg_choose \"$typed\" \"${words[@]:1}\"\n"
    "    COMPREPLY=()\n"
    "    if [[ $list == FILE ]]; then\n"
    "        compopt -o default 2>/dev/null\n"
    "        return 0\n"
    "    fi\n"
    "    kept=${lead##*[$COMP_WORDBREAKS]}\n"
    "    mapfile -t COMPREPLY < <(compgen -P \"$kept\" -W \"$list\" -- \"${typed#\"$lead\"}\")\n"
    "    [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace 2>/dev/null\n"
    "    return 0\n"
    "}\n"
    "complete -F _cuimg cuimg\n";

static const char ZSH_TAIL[] = NO_LIST CHOOSE_LIST
    "_cuimg() {\n"
    "    local lead list\n"
    "    _cuimg_choose \"${(Q)PREFIX}\" \"${(@)words[2,CURRENT-1]}\"\n"
    "    compset -p ${#lead}\n"
    "    if [[ $list == FILE ]]; then\n"
    "        _files\n"
    "    else\n"
    "        compadd -S '' -- ${(M)${=list}:#*=} || compadd -- ${=list}\n"
    "    fi\n"
    "}\n"
    "if [[ $funcstack[1] == _cuimg ]]; then _cuimg; else compdef _cuimg cuimg; fi\n";

static const char FISH_TAIL[] =
    "    case '*'; return 1\n"
    "    end\n"
    "end\n"
    "function _cuimg\n"
    "    set -l typed (commandline -ct); set -l option; set -l operands\n"
    "    set -l command ''; set -l lead ''; set -l list FILE\n"
    "    for word in (commandline -opc)[2..]\n"
    "        if set -q option[1]; set option\n"
    "        else if string match -qr -- '^-.' $word\n"
    "            _cuimg_words $word >/dev/null; and set option $word\n"
    "        else; set -a operands $word\n"
    "        end\n"
    "    end\n"
    "    _cuimg_words \"options@$operands[1]\" >/dev/null; and set command \"$operands[1]\"\n"
    "    if set -q option[1]; set list (_cuimg_words $option)\n"
    "    else if string match -q -- '--*=*' \"$typed\"\n"
    "        set lead (string replace -r -- '=.*' = $typed)\n"
    "        set list (_cuimg_words $lead; or _cuimg_words (string trim -c = -- $lead))\n"
    "    else if string match -q -- '-*' \"$typed\"; set list (_cuimg_words options@$command)\n"
    "    else if contains -- \"$operands\" '' verify help\n"
    "        set lead (string replace -r -- '[^,:=]*$' '' \"$typed\")\n"
    "        set -l step (string replace -r -- '.*,' '' \"$lead\" |\n"
    "            string replace -r -- '[:=].*:' :)\n"
    "        if test -n \"$step\"; set list (_cuimg_words $step; or echo FILE)\n"
    "        else; set list (_cuimg_words steps)\n"
    "            test -n \"$lead\" -o $command = verify; or set -a list (_cuimg_words commands)\n"
    "        end\n"
    "    end\n"
    "    if test \"$list\" = FILE\n"
    "        set list (__fish_complete_path (string sub -s (string length -- x$lead) -- $typed))\n"
    "    else; set list (string split -n ' ' -- $list)\n"
    "    end\n"
    "    string join \\n -- $lead$list\n"
    "end\n"
    "complete -c cuimg -f -a '(_cuimg)'\n";

static const struct shell SHELLS[] = {
    {"bash", WORDS_FUNCTION, "    '", "') echo '", "' ;;\n", BASH_TAIL},
    {"zsh", "#compdef cuimg\n" WORDS_FUNCTION, "    '", "') echo '", "' ;;\n", ZSH_TAIL},
    {"fish", "function _cuimg_words\n    switch $argv[1]\n", "    case '", "'; echo '", "'\n",
     FISH_TAIL},
};

static void print_list(const struct shell *shell, const struct phrase *key,
                       const struct phrase *list) {
    printf("%s%s%s%s%s", shell->case_start, key->text, shell->case_middle,
           list->text + (*list->text == ' '), shell->case_end);
}

static void list_commands(const struct shell *shell) {
    struct phrase names = {0};
    for (int command = 0; command < COMMAND_COUNT; command++) {
        const char *name = command_kinds[command].name;
        if (name)
            phrase_add(&names, " %s", name);
        struct phrase key = {0}, options = {0};
        phrase_add(&key, "options@%s", name ? name : "");
        for (const struct option_kind *kind = option_kinds; kind->name; kind++)
            if (option_applies(kind, (enum command)command))
                phrase_add(&options, " --%s", kind->name);
        print_list(shell, &key, &options);
    }
    print_list(shell, &(struct phrase){"commands"}, &names);
}

/* The alternatives in a placeholder that are to be typed as they stand. */
static struct phrase values_of(const struct option_kind *kind) {
    if (strcmp(kind->placeholder, "FILE") == 0 || strcmp(kind->placeholder, "PATH") == 0)
        return (struct phrase){"FILE"};
    struct phrase values = {0};
    const char *rest = strcmp(kind->name, "format") == 0 ? cuimg_format_names() : kind->placeholder;
    while (*rest) {
        const size_t length = strcspn(rest, "|,[");
        if (strspn(rest, "abcdefghijklmnopqrstuvwxyz0123456789") == length)
            phrase_add(&values, " %.*s", (int)length, rest);
        rest += strcspn(rest, "|,");
        rest += strspn(rest, "|, ");
    }
    return values;
}

static void list_option_values(const struct shell *shell) {
    for (const struct option_kind *kind = option_kinds; kind->name; kind++) {
        if (!kind->placeholder)
            continue;
        struct phrase key = {0};
        phrase_add(&key, "--%s%s", kind->name, kind->value_optional ? "=" : "");
        const struct phrase values = values_of(kind);
        print_list(shell, &key, &values);
    }
}

static void list_parameters(const struct shell *shell, const cuimg_step_info *step) {
    struct phrase keys = {0};
    for (int i = 0; i < step->parameter_count; i++) {
        const cuimg_parameter_info *parameter = &step->parameters[i];
        struct phrase key = {0}, choices = {0};
        phrase_add(&key, "%s", step->name);
        if (parameter->key) {
            phrase_add(&keys, " %s=", parameter->key);
            phrase_add(&key, ":%s", parameter->key);
        }
        phrase_add(&key, "=");
        for (const char *const *choice = parameter->choices; choice && *choice; choice++)
            phrase_add(&choices, " %s", *choice);
        if (parameter->choices || parameter->is_number)
            print_list(shell, &key, &choices);
    }
    struct phrase key = {0};
    phrase_add(&key, "%s:", step->name);
    print_list(shell, &key, &keys);
}

static void list_steps(const struct shell *shell) {
    struct phrase names = {0};
    cuimg_step_info step;
    for (int i = 0; cuimg_step_at(i, &step); i++) {
        phrase_add(&names, " %s", step.name);
        list_parameters(shell, &step);
    }
    print_list(shell, &(struct phrase){"steps"}, &names);
}

bool print_completions(const char *shell_name, cuimg_error *error) {
    for (const struct shell *shell = SHELLS; shell < SHELLS + COUNT_OF(SHELLS); shell++) {
        if (strcmp(shell->name, shell_name) != 0)
            continue;
        fputs(shell->head, stdout);
        list_commands(shell);
        list_option_values(shell);
        list_steps(shell);
        fputs(shell->tail, stdout);
        return true;
    }
    return refuse(error, "--completions: expected bash, zsh or fish, not '%.200s'", shell_name);
}
