/* The tables that are being served.
 *
 * Reads share one handle on each, for its caches. A write needs one to itself: a handle remembers
 * its commits to judge conflicts by, which must not pass from one client to another, and it cannot
 * be refreshed while it commits. One such handle is kept, and renewed for the next write. */
#ifndef SERVER_TABLES_H
#define SERVER_TABLES_H

#include "access.h"
#include "recall.h"

/* It lasts as long as the server, also if the table is dropped. */
typedef struct server_table {
    char *name;
    pthread_mutex_t refreshing;
    pthread_mutex_t lock; /* for the next three */
    struct server_reader *reader;
    vb_table *idle_writer; /* or NULL */
    double checked_at;     /* when the latest look at the catalog began */
    server_recall recall;
} server_table;

/* All zero is empty. */
typedef struct server_tables {
    pthread_mutex_t lock;
    void *tree;
} server_tables;

void server_tables_close(server_tables *tables);

/* NULL if nothing has been asked of it yet. */
server_table *server_tables_find(server_tables *tables, const char *name);

/* The grant for the table that the path names, if it has that right. */
vb_status server_authorize(const server_grant **out, server_request *request, server_right right,
                           vb_error *error);

/* A handle on that table, restricted as the token is, which the request holds. It has seen every
 * commit that was made up to `staleness` seconds before the request. `entry` may be NULL. */
vb_status server_table_to_read(vb_table **out, server_table **entry, server_request *request,
                               double staleness, vb_error *error);

vb_status server_table_to_write(vb_table **out, server_request *request, server_right right,
                                vb_error *error);

#endif
