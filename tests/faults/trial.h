/* Makes one call again and again on the same files, with a fault at another place each time.
 *
 * Each time it must either do all that it does without a fault, or fail and change nothing, after
 * which it must work when it is repeated through the same handles. No descriptor may stay open,
 * and under ASan no memory may leak.
 *
 * It tries a seeded sample of the places, or all of them if VECBERG_ALL_FAULTS is set. */
#ifndef TEST_FAULTS_TRIAL_H
#define TEST_FAULTS_TRIAL_H

#include <vecberg/vecberg.h>

#include "faults/faults.h"
#include "support/test.h"

typedef struct trial {
    /* Optional: opens what `call` needs, until test_arena is released. */
    void (*open)(void);
    /* Uses test_error. Whatever it does that is not under test lies within UNHARMED. */
    vb_status (*call)(void);
    /* Optional: what the files of test_folder mean, as a new reader finds them. */
    const char *(*read_back)(void);
    bool fails_every_call; /* and not only the first from a sample of the places */
    bool may_leave_files;  /* after a failure */
    bool may_lose_answer;  /* memory for it may run out once the change is stored */
} trial;

/* It starts each time from what test_folder holds now. */
void trial_run(trial what);

/* For `call`: what the user is told, which must not depend on the faults. */
void trial_answer(const char *text);

/* The same for a JSON report, which it frees, if `status` is VB_OK. Returns `status`. */
vb_status trial_answer_report(vb_status status, char *const *json);

/* The same for rows, which it takes. Fails if they do. */
vb_status trial_answer_rows(struct ArrowArrayStream *rows);

#define UNHARMED(...)                                                                              \
    do {                                                                                           \
        fault_plan *paused = faults_follow(NULL);                                                  \
        __VA_ARGS__;                                                                               \
        faults_follow(paused);                                                                     \
    } while (0)

#endif
