#include "cli/report.h"

#include <string.h>

#include "cli/failure.h"
#include "cli/hints.h"
#include "cli/operands.h"
#include "cli/warnings.h"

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
    if (!report->path || names_standard_stream(report->path))
        return true;
    report->replaces = stat(report->path, &status) == 0;
    return !report->replaces || !S_ISREG(status.st_mode) || status.st_size == 0 ||
           options->runner.save.overwrite || (options->resume && is_report(report->path)) ||
           refuse(error, "%.700s already exists; --overwrite replaces it", report->path);
}

static bool fail_to_write(const struct report *report, cuimg_error *error) {
    set_system_failure(error, "cannot write");
    blame(error, report->path);
    return false;
}

bool report_open(struct report *report, cuimg_error *error) {
    if (!report->path)
        return true;
    report->stream = names_standard_stream(report->path)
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
    if (lost_lines)
        set_failure(error, CUIMG_ERROR_IO, "%.700s: some lines could not be written", report->path);
    return !lost_lines;
}

void report_result(const struct report *report, const cuimg_result *result, const char *status) {
    if (!report->stream)
        return;
    struct json json = json_begin_line(report->stream);
    json_string(&json, "input", result->input);
    json_string(&json, "output", result->output);
    json_string(&json, "status", status);
    json_string(&json, "error", result->error ? explain(result->error, COMMAND_FILTER).text : NULL);
    json_warnings(&json, result->warnings);
    if (result->has_transform) {
        json_begin_array(&json, "transform");
        for (int row = 0; row < 2; row++)
            json_numbers(&json, NULL, result->transform[row], 3);
        json_end_array(&json);
    } else {
        json_string(&json, "transform", NULL);
    }
    json_end_line(&json);
}
