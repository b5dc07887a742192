#include "cli/line_sums.h"

#include <float.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "cli/utf8.h"

enum { NUMBER_SIZE = 32, FIELD_SIZE = 2 * PATH_MAX + sizeof "\"./\"" };

/* A name that a spreadsheet would take for a formula gets "./" before it, which leaves it the same
 * file. A terminal is shown "?" for what it would act on. Returns the end of the field. */
static char *put_path(char *to, const char *path) {
    const bool quoted = strpbrk(path, ",\"\r\n") != NULL;
    const bool on_terminal = isatty(STDOUT_FILENO);
    if (quoted)
        *to++ = '"';
    if (strchr("=+-@\t\r", path[0]) && strcmp(path, "-") != 0)
        to = stpcpy(to, "./");
    while (*path) {
        uint32_t character;
        const int length = utf8_decode(path, &character);
        if (*path == '"')
            *to++ = '"';
        if (on_terminal && (length == 0 || is_control_character(character)))
            *to++ = '?';
        else
            to = mempcpy(to, path, length ? (size_t)length : 1);
        path += length ? length : 1;
    }
    if (quoted)
        *to++ = '"';
    return to;
}

/* There can be millions, nearly always whole, and printf would take most of the command's time. */
static char *put_number(char *to, double number) {
    if (!(number >= 0 && number < 0x1p53 && number == (double)(int64_t)number))
        return to + snprintf(to, NUMBER_SIZE, "%.*g", DBL_DECIMAL_DIG, number);
    char digits[NUMBER_SIZE];
    char *first = digits + sizeof digits;
    uint64_t rest = (uint64_t)number;
    do
        *--first = (char)('0' + rest % 10);
    while (rest /= 10);
    return mempcpy(to, first, (size_t)(digits + sizeof digits - first));
}

static void print_csv(const struct subject *subject, const double *sums, int64_t count,
                      int channels) {
    char line[FIELD_SIZE + (2 + CUIMG_MAX_CHANNELS) * NUMBER_SIZE];
    char *start = stpcpy(put_path(line, subject->path), ",");
    if (subject->page)
        start = stpcpy(put_number(start, (double)subject->page), ",");
    for (int64_t index = 0; index < count; index++) {
        char *end = put_number(start, (double)index);
        for (int c = 0; c < CUIMG_MAX_CHANNELS; c++) {
            *end++ = ',';
            if (c < channels)
                end = put_number(end, sums[index * channels + c]);
        }
        *end++ = '\n';
        fwrite(line, 1, (size_t)(end - line), stdout);
    }
}

static void print_json(const struct subject *subject, const double *sums, int64_t count,
                       int channels) {
    for (int64_t index = 0; index < count; index++) {
        struct json json = json_begin_about(subject);
        json_integer(&json, "index", index);
        json_numbers(&json, "sums", sums + index * channels, channels);
        json_warnings(&json, subject->warnings);
        json_end_line(&json);
    }
}

void print_line_sums_header(const struct options *options) {
    print_line(stdout, "file,%sindex,c0,c1,c2,c3", options->runner.pages ? "page," : "");
}

void print_line_sums(const struct options *options, const struct subject *subject,
                     const double *sums, int64_t count, int channels) {
    if (options->json)
        print_json(subject, sums, count, channels);
    else
        print_csv(subject, sums, count, channels);
}
