/* What each kind of database implements. A connection is used by one thread at a time. */
#ifndef VB_SQL_DRIVER_H
#define VB_SQL_DRIVER_H

#include "sql/sql.h"

enum {
    VB_SQL_WAIT_SECONDS = 60, /* for a lock that another connection holds */
};

typedef struct vb_sql_call {
    vb_sql_statement statement;
    bool commits;      /* it ends a write, so a failure may leave its outcome unknown */
    vb_sql_rows *rows; /* or NULL */
    vb_arena *arena;   /* for the rows */
    int64_t changed_rows;
} vb_sql_call;

typedef struct vb_sql_driver {
    /* A file that is missing, and is not to be created, is VB_NOT_FOUND. */
    vb_status (*connect)(void **out, const char *address, bool create, vb_error *error);
    /* Optional: whether a connection that has lain idle can still be used. */
    bool (*is_alive)(void *connection);
    vb_status (*run)(void *connection, vb_sql_call *call, vb_error *error);
    /* An inherited connection is still in use by the process that this one was forked from. */
    void (*close)(void *connection, bool inherited);
    const char *begin;       /* starts a transaction and waits for its turn */
    const char *find_column; /* gives a row if the table $1 has the column $2 */
} vb_sql_driver;

extern const vb_sql_driver vb_sqlite_driver;
extern const vb_sql_driver vb_postgres_driver;

/* Appends a copy of `value`, whose `data` may be NULL, to the call's rows. */
vb_status vb_sql_call_keep(vb_sql_call *call, vb_bytes value, vb_error *error);

/* False if memory has run out. */
bool vb_sql_rows_copy(vb_sql_rows *out, vb_arena *arena, const vb_sql_rows *rows);

#endif
