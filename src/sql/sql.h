/* One thin layer over SQLite and PostgreSQL. Statements name their arguments $1, $2 and so on, and
 * every value, in and out, is text or NULL. What has been committed survives power loss. A
 * database may be used by several threads at once, and after a fork.
 *
 * A broken constraint is VB_CONFLICT. A write that may or may not have been committed is
 * VB_COMMIT_UNKNOWN; after any other failure nothing has changed. */
#ifndef VB_SQL_SQL_H
#define VB_SQL_SQL_H

#include "base/arena.h"

typedef struct vb_sql vb_sql;

typedef struct vb_sql_statement {
    const char *text;
    const char *const *arguments;
    size_t argument_count;
} vb_sql_statement;

/* VB_SQL("DELETE FROM t WHERE a = $1 AND b = $2", a, b) */
#define VB_SQL(text, ...)                                                                          \
    ((vb_sql_statement){text, (const char *const[]){__VA_ARGS__},                                  \
                        sizeof((const char *const[]){__VA_ARGS__}) / sizeof(const char *)})
#define VB_SQL_PLAIN(text) ((vb_sql_statement){text, NULL, 0})

typedef struct vb_sql_rows {
    size_t count;
    size_t width;
    VB_LIST(const char *) values; /* row by row */
} vb_sql_rows;

static inline const char *vb_sql_value(const vb_sql_rows *rows, size_t row, size_t column)
{
    return rows->values.items[row * rows->width + column];
}

/* `address` is the path of a SQLite file, or a URL as SQLAlchemy spells it: `sqlite:///relative`,
 * `sqlite:////absolute` or `postgresql[+driver]://...`. Nothing is touched until the first
 * statement. The database closes with `arena`. */
vb_status vb_sql_open(vb_sql **out, vb_arena *arena, const char *address, vb_error *error);

/* The path of a SQLite database; NULL for a server. */
const char *vb_sql_file(const vb_sql *sql);

/* False also if the table, or the SQLite file, does not exist. */
vb_status vb_sql_has_column(bool *out, vb_sql *sql, const char *table, const char *column,
                            vb_error *error);

/* Runs a statement that returns rows; outside a transaction it must change nothing, and its
 * answer must follow from the database alone. */
vb_status vb_sql_query(vb_sql_rows *out, vb_arena *arena, vb_sql *sql, vb_sql_statement statement,
                       vb_error *error);

/* Runs a statement that writes, making the SQLite file if its folder exists. `changed_rows` may be
 * NULL. */
vb_status vb_sql_change(int64_t *changed_rows, vb_sql *sql, vb_sql_statement statement,
                        vb_error *error);

/* Uses `transaction`, and no other database, for its statements. */
typedef vb_status (*vb_sql_work_fn)(void *context, vb_sql *transaction, vb_error *error);

/* Commits what `work` does, unless it fails. Transactions take turns, among all processes, so what
 * one has read still holds when it writes. A failed statement must fail the work. */
vb_status vb_sql_transact(vb_sql *sql, vb_sql_work_fn work, void *context, vb_error *error);

#endif
