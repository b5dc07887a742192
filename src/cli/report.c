#include "cli/report.h"

#include <string.h>

#include "cli/warnings.h"
#include "core/path.h"

static bool is_report(const char *path) {
    static const char START[] = "{\"input\": ";
    char start[sizeof START];
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    const bool matches = fgets(start, sizeof start, file) && strcmp(start, START) == 0;
    fclose(file);
    return matches;
}

bool report_plan(struct report *report, const struct options *options, cuimg_error *error) {
    *report = (struct report){.path = !options->report && options->json ? "-" : options->report};
    struct stat status;
    if (!report->path || is_standard_stream(report->path))
        return true;
    report->replaces = stat(report->path, &status) == 0;
    return !report->replaces || !S_ISREG(status.st_mode) || status.st_size == 0 ||
           options->overwrite || (options->resume && is_report(report->path)) ||
           fail(error, CUIMG_ERROR_USAGE, "%.700s already exists; --overwrite replaces it",
                report->path);
}

static bool fail_to_write(const struct report *report, cuimg_error *error) {
    error_from_errno(error, "cannot write");
    error_prefix(error, "%s", report->path);
    return false;
}

bool report_open(struct report *report, cuimg_error *error) {
    if (!report->path)
        return true;
    report->stream = is_standard_stream(report->path)
                         ? stdout
                         : fopen(report->path, report->replaces ? "we" : "wxe");
    if (!report->stream)
        return fail_to_write(report, error);
    /* A run that is killed then leaves whole lines, for the files that it had ended. */
    setlinebuf(report->stream);
    return true;
}

bool report_close(struct report *report, cuimg_error *error) {
    if (!report->stream)
        return true;
    const bool lost_lines = ferror(report->stream);
    /* Writing once more brings back the cause. */
    if (lost_lines)
        fputc(' ', report->stream);
    if (report->stream == stdout)
        return true;
    if (fclose(report->stream) != 0)
        return fail_to_write(report, error);
    return !lost_lines ||
           fail(error, CUIMG_ERROR_IO, "%.700s: some lines could not be written", report->path);
}

void report_file(const struct report *report, const char *input, const char *output,
                 const char *status, const char *error, const cuimg_warnings *warnings) {
    if (!report->stream)
        return;
    struct json json = json_begin_line(report->stream);
    json_string(&json, "input", input);
    json_string(&json, "output", output);
    json_string(&json, "status", status);
    json_string(&json, "error", error);
    json_warnings(&json, warnings);
    json_end_line(&json);
}
