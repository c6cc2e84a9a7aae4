/* One thread of background work: the jobs that clients order, and rounds over all tables.
 *
 * Servers need no agreement on who does what. A change to an index is an edit that is replayed on
 * the winner's commit, and is dropped if another server has already made it. */
#ifndef SERVER_UPKEEP_H
#define SERVER_UPKEEP_H

#include "tables.h"

enum {
    SERVER_MAX_JOBS = 100, /* waiting; and finished ones are forgotten to stay within it */
};

typedef struct server_upkeep {
    const server_options *options;
    server_tables *tables;
    pthread_t thread;
    bool has_started;
    json_t *shown; /* see index_gauges.h */
    atomic_bool is_stopping;
    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t wake;
    json_t *jobs; /* oldest first, as they are reported */
    json_int_t job_count;
} server_upkeep;

vb_status server_upkeep_start(server_upkeep *upkeep, const server_options *options,
                              server_tables *tables, vb_error *error);

/* Cancels what is running, which then commits nothing. Accepts one that is all zero. */
void server_upkeep_stop(server_upkeep *upkeep);

/* Work under it ends when upkeep is stopped. */
vb_run server_upkeep_run(server_upkeep *upkeep);

typedef struct server_job_order {
    const char *table;
    const char *kind;
    const char *column;
    const char *metric;
    bool by_partition;
} server_job_order;

/* Gives the job as it is reported, or NULL if too many are waiting. */
vb_status server_jobs_add(json_t **out, server_upkeep *upkeep, const server_job_order *order,
                          vb_error *error);

json_t *server_jobs_list(server_upkeep *upkeep, const char *table);

/* Runs the oldest job that waits, if there is one. The lock is held, and let go meanwhile. */
bool server_jobs_run_next(server_upkeep *upkeep);

#endif
