/* Recall on a table's real queries: a sample is kept in memory, and rerun exactly by upkeep. */
#ifndef SERVER_RECALL_H
#define SERVER_RECALL_H

#include <stdatomic.h>

#include "request.h"

typedef struct server_sample {
    char *column; /* as the searches gave it, so it may be NULL */
    size_t dimension;
    float *queries;
    size_t count;
    struct server_sample *next;
} server_sample;

/* All zero is empty. */
typedef struct server_recall {
    atomic_uint_fast64_t seen;
    pthread_mutex_t lock; /* for the next two */
    server_sample *samples;
    json_t *history;
    double marked_at; /* when segments were last marked stale, or 0 */
} server_recall;

void server_recall_release(server_recall *recall);

/* Keeps about that share of the queries of a search that used the index. */
void server_recall_sample(server_recall *recall, const vb_search_options *search, double share);

/* Checks the samples that are large enough. For one thread at a time. */
vb_status server_recall_check(server_recall *recall, vb_table *table, const server_options *options,
                              const vb_run *run, vb_error *error);

/* Takes the gauges of an index that is gone out of the metrics. */
void server_recall_withdraw(const char *table, const char *column);

/* A JSON array of the latest checks, oldest first; from malloc, or NULL. */
char *server_recall_history(server_recall *recall);

#endif
