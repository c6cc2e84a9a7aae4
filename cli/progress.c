#include "progress.h"

#include <inttypes.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "option.h"

enum {
    FIRST_DRAW_MS = 300,
    REDRAW_MS = 100,
};

static atomic_int deferred_signal;
static int64_t next_draw_ms;
static bool line_is_drawn;

static int64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void draw(const char *stage, int64_t done, int64_t total)
{
    if (total > 0)
        fprintf(stderr, "\r%s: %.0f%%\033[K", stage, 100.0 * (double)done / (double)total);
    else
        fprintf(stderr, "\r%s: %" PRId64 "\033[K", stage, done);
    line_is_drawn = true;
}

bool cli_progress(void *context, const char *stage, int64_t done, int64_t total)
{
    (void)context;
    int64_t now = now_ms();
    if (next_draw_ms == 0) {
        next_draw_ms = isatty(STDERR_FILENO) ? now + FIRST_DRAW_MS : INT64_MAX;
    } else if (now >= next_draw_ms) {
        draw(stage, done, total);
        next_draw_ms = now + REDRAW_MS;
    }
    return deferred_signal == 0;
}

void cli_progress_clear(void)
{
    if (line_is_drawn)
        fputs("\r\033[K", stderr);
    line_is_drawn = false;
}

static void defer(int number)
{
    deferred_signal = number;
}

void cli_defer_signals(void)
{
    static const int stops[] = {SIGINT, SIGTERM, SIGHUP};
    const struct sigaction action = {.sa_handler = defer,
                                     .sa_flags = (int)(SA_RESTART | SA_RESETHAND)};
    for (size_t i = 0; i < CLI_COUNT(stops); i++) {
        /* What `nohup` or a shell's `&` has set to be ignored stays so. */
        struct sigaction inherited;
        if (sigaction(stops[i], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
            sigaction(stops[i], &action, NULL);
    }
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

void cli_raise_deferred_signal(void)
{
    if (deferred_signal)
        raise(deferred_signal);
}
