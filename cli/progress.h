/* The progress line, and stopping long work at a point where it can clean up. */
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include <vecberg/run.h>

/* A vb_progress_fn. It draws only on a terminal, and only once the work has taken a while. */
bool cli_progress(void *context, const char *stage, int64_t done, int64_t total);

/* Takes the line off the screen, so that something else can be printed. */
void cli_progress_clear(void);

/* From now on the first Ctrl-C, or a like signal, makes cli_progress ask for a stop instead of
 * ending the process. A second one ends it. Failed writes become errors rather than signals. */
void cli_defer_signals(void);

/* Ends the process by the signal that was deferred, if any, so that a calling shell stops too. */
void cli_raise_deferred_signal(void);

#endif
