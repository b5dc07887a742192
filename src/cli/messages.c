#include "cli/messages.h"

#include <limits.h>
#include <stdarg.h>

#include "cli/utf8.h"

enum { LONGEST_LINE = 4 * PATH_MAX };

static const char ERASE_LINE[] = "\r\033[K";

static enum verbosity chosen_verbosity = VERBOSITY_NORMAL;
static bool status_shown; /* guarded by the lock of stderr */

void set_verbosity(enum verbosity verbosity) {
    chosen_verbosity = verbosity;
}

static void write_escaped(FILE *stream, const char *text) {
    while (*text) {
        uint32_t character;
        const int length = utf8_decode(text, &character);
        if (length > 0 && !is_control_character(character)) {
            fwrite_unlocked(text, 1, (size_t)length, stream);
            text += length;
        } else {
            fprintf(stream, "\\x%02x", (uint8_t)*text++);
        }
    }
}

static void write_line(FILE *stream, const char *prefix, const char *format, va_list args) {
    char line[LONGEST_LINE];
    vsnprintf(line, sizeof line, format, args);
    flockfile(stream);
    if (stream == stderr)
        show_status("");
    fputs(prefix, stream);
    write_escaped(stream, line);
    fputc('\n', stream);
    funlockfile(stream);
}

void print_line(FILE *stream, const char *format, ...) {
    va_list args;
    va_start(args, format);
    write_line(stream, "", format, args);
    va_end(args);
}

void say_error(const char *format, ...) {
    va_list args;
    va_start(args, format);
    write_line(stderr, "cuimg: ", format, args);
    va_end(args);
}

void say_warning(const char *format, ...) {
    va_list args;
    va_start(args, format);
    if (chosen_verbosity >= VERBOSITY_NORMAL)
        write_line(stderr, "cuimg: ", format, args);
    va_end(args);
}

void say_detail(const char *format, ...) {
    va_list args;
    va_start(args, format);
    if (chosen_verbosity >= VERBOSITY_DETAILED)
        write_line(stderr, "cuimg: ", format, args);
    va_end(args);
}

enum exit_code say_failure(const char *name, const cuimg_error *error) {
    if (name)
        say_error("%s: %s", name, explain(error, COMMAND_FILTER).text);
    else
        say_error("%s", explain(error, COMMAND_FILTER).text);
    return exit_code_of(error);
}

void show_status(const char *text) {
    flockfile(stderr);
    if (status_shown || *text) {
        fprintf(stderr, "%s%s", ERASE_LINE, text);
        fflush(stderr);
    }
    status_shown = *text != '\0';
    funlockfile(stderr);
}
