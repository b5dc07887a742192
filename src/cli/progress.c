#include "cli/progress.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "cli/messages.h"

static const double DRAWING_SECONDS = 0.1;
static const char FULL_BAR[] = "########################";

enum { BAR_WIDTH = sizeof FULL_BAR - 1, USUAL_COLUMNS = 80 };

double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

void progress_begin(struct progress *progress, int64_t total, bool wanted) {
    const char *terminal = getenv("TERM");
    progress->visible = wanted && total > 1 && isatty(STDERR_FILENO) &&
                        !(terminal && strcmp(terminal, "dumb") == 0);
    progress->total = total;
    progress->start = seconds_now();
    progress->next_drawing = progress->start;
}

/* A line that wrapped could not be erased. */
static size_t room_for_line(void) {
    struct winsize size;
    const bool known = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
    return known && size.ws_col < USUAL_COLUMNS ? size.ws_col : USUAL_COLUMNS;
}

void progress_update(struct progress *progress, int64_t done) {
    if (!progress->visible)
        return;
    const double now = seconds_now();
    double due = progress->next_drawing;
    if (now < due ||
        !atomic_compare_exchange_strong(&progress->next_drawing, &due, now + DRAWING_SECONDS))
        return;
    const double rate = (double)done / (now - progress->start);
    const int64_t left = (int64_t)((double)(progress->total - done) / rate + 0.5);
    char line[2 * USUAL_COLUMNS];
    snprintf(line, sizeof line,
             "[%-*.*s] %" PRId64 "/%" PRId64 ", %.*f files/s, %" PRId64 ":%02d:%02d left",
             BAR_WIDTH, (int)(BAR_WIDTH * done / progress->total), FULL_BAR, done, progress->total,
             rate < 10, rate, left / 3600, (int)(left / 60 % 60), (int)(left % 60));
    line[room_for_line() - 1] = '\0';
    show_status(line);
}

void progress_end(const struct progress *progress) {
    if (progress->visible)
        show_status("");
}
