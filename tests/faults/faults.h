/* Fails a chosen allocation, or a chosen write or sync as a full disk does. That covers the
 * library, jansson and SQLite, and each request to an arena, whether or not its block has room. */
#ifndef TEST_FAULTS_FAULTS_H
#define TEST_FAULTS_FAULTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum fault_kind {
    FAULT_MEMORY,
    FAULT_DISK,
} fault_kind;

enum {
    FAULT_STACK_DEPTH = 24,
};

typedef struct fault_plan {
    fault_kind kind;
    size_t fail_at;    /* the call, counting from 1; 0: none */
    bool keep_failing; /* so do all calls after it */
    /* Optional: told of each call, and of where it was made. */
    void (*observe)(void *context, size_t call, void *const stack[FAULT_STACK_DEPTH]);
    void *context;
    size_t calls;
    void *failed_stack[FAULT_STACK_DEPTH];
} fault_plan;

/* Follows `plan` from now on, or with NULL none. Returns the one before. The library sees one
 * core, so that calls come in the same order every time. */
fault_plan *faults_follow(fault_plan *plan);

#endif
