#include "cli/messages.h"
#include "cli/process.h"
#include "cli/warnings.h"

static enum exit_code run(const struct options *options) {
    if (options->version) {
        print_line(stdout, "cuimg %s", cuimg_version());
        return EXIT_DONE;
    }
    return options->help ? help_command(options) : command_kinds[options->command].run(options);
}

int main(int argc, char **argv) {
    prepare_process();
    struct options options;
    cuimg_error error;
    if (!parse_command_line(&options, argc, argv, &error))
        return say_failure(NULL, &error);
    set_verbosity(options.quiet     ? VERBOSITY_QUIET
                  : options.verbose ? VERBOSITY_DETAILED
                                    : VERBOSITY_NORMAL);
    const enum exit_code code = run(&options);
    say_warning_counts();
    return finish_standard_output(code);
}
