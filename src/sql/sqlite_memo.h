/* The answers that one connection has had since the file last changed.
 *
 * A server asks the same few things for every request, and most of a small query's time goes to
 * the system calls with which SQLite makes sure that no writer has crashed. Without write-ahead
 * logging, every commit changes a counter in the file's header, so a look at that under the shared
 * lock tells whether an answer still holds. With such logging nothing is remembered. */
#ifndef VB_SQL_SQLITE_MEMO_H
#define VB_SQL_SQLITE_MEMO_H

#include <sqlite3.h>

#include "base/buffer.h"
#include "base/map.h"
#include "sql/driver.h"

/* The header from its format versions to its count of free pages. */
typedef struct vb_sqlite_stamp {
    uint8_t bytes[22];
} vb_sqlite_stamp;

/* All zero is empty. */
typedef struct vb_sqlite_memo {
    bool has_stamp;
    vb_sqlite_stamp stamp;
    unsigned data_version; /* the connection's, when the file had that stamp */
    vb_arena arena;
    vb_map answers;
    vb_buffer key; /* of the latest statement */
} vb_sqlite_memo;

/* The three steps of a query outside any transaction. `find` gives rows that hold until the next
 * call, or NULL. The query then runs, calling `observe` at its first row, and `keep` at its end. */
const vb_sql_rows *vb_sqlite_memo_find(vb_sqlite_memo *memo, sqlite3 *database,
                                       const vb_sql_statement *statement);
void vb_sqlite_memo_observe(vb_sqlite_memo *memo, sqlite3 *database);
void vb_sqlite_memo_keep(vb_sqlite_memo *memo, sqlite3 *database, const vb_sql_rows *rows);

void vb_sqlite_memo_release(vb_sqlite_memo *memo);

#endif
