#include "fs/commands/progress.h"

#include "common/calendar.h"
#include "common/number.h"

#include <stdio.h>
#include <sys/ioctl.h>

#define BAR_WIDTH 30

struct progress progress_begin(size_t total)
{
    return (struct progress){
        total,
        clock_steady_ms(),
        isatty(STDERR_FILENO) && !slice_is(slice_of(getenv("TERM")), "dumb"),
    };
}

static int terminal_width(void)
{
    struct winsize size;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

/* [############..................]  40%  2024-03-05  1m 10s left */
void progress_draw(struct progress *progress, size_t done, const char *label)
{
    if (!progress->has_terminal || progress->total == 0)
        return;
    char bar[BAR_WIDTH + 1] = "", line[160];
    for (size_t i = 0; i < BAR_WIDTH; i++)
        bar[i] = i < BAR_WIDTH * done / progress->total ? '#' : '.';
    const double spent_s = (double)(clock_steady_ms() - progress->started_ms) / 1000;
    const bool can_guess = done > 0 && spent_s >= 2;
    const double left_s = spent_s * (double)(progress->total - done) / (double)MAX(done, 1);
    snprintf(line, sizeof line, "[%s] %3zu%%  %s  %s%s", bar, 100 * done / progress->total, label,
             can_guess ? human_duration(left_s).text : "", can_guess ? " left" : "");
    fprintf(stderr, "\r%.*s\033[K", terminal_width() - 1, line);
    progress->is_drawn = true;
}

void progress_clear(struct progress *progress)
{
    if (progress->is_drawn)
        fputs("\r\033[K", stderr);
    progress->is_drawn = false;
}
