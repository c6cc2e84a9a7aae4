/* Write-ahead logging is quicker than a rollback journal, but is unsafe on a network file system
 * and cannot be read from a read-only folder. So a file has it only if its owner has set it. */
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "sql/sqlite_memo.h"

enum {
    KEPT_STATEMENTS = 64,
    BRIEF_WAITS = 500,
    BRIEF_WAIT_NS = 200 * 1000,
    LONG_WAIT_NS = 5 * 1000 * 1000,
};

typedef struct sqlite_connection {
    sqlite3 *database;
    vb_sqlite_memo memo;
} sqlite_connection;

/* SQLite's own handler soon sleeps for 100 ms, and locks are held for about one. */
static int wait_for_lock(void *context, int earlier_waits)
{
    (void)context;
    vb_clock_sleep_ns(earlier_waits < BRIEF_WAITS ? BRIEF_WAIT_NS : LONG_WAIT_NS);
    return (int64_t)(earlier_waits - BRIEF_WAITS) * LONG_WAIT_NS <
           VB_SQL_WAIT_SECONDS * INT64_C(1000000000);
}

static vb_status fail(sqlite3 *database, const char *path, bool commits, vb_error *error)
{
    int code = sqlite3_errcode(database) & 0xff;
    vb_status status = code == SQLITE_CONSTRAINT                         ? VB_CONFLICT
                       : code == SQLITE_NOMEM                            ? VB_NO_MEMORY
                       : code == SQLITE_CORRUPT || code == SQLITE_NOTADB ? VB_CORRUPT
                                                                         : VB_IO;
    /* These can strike after the journal has gone, which is the moment of the commit. */
    if (commits && (code == SQLITE_IOERR || code == SQLITE_NOMEM))
        status = VB_COMMIT_UNKNOWN;
    return VB_FAIL(error, status, "%s: %s", path, sqlite3_errmsg(database));
}

static int note_wal(void *is_wal, int count, char **values, char **names)
{
    (void)names;
    *(bool *)is_wal = count && values[0] && strcmp(values[0], "wal") == 0;
    return SQLITE_OK;
}

/* Keeping the journal's file between commits spares the file system a third of their cost. */
static bool configure(sqlite3 *database)
{
    bool is_wal = false;
    return sqlite3_busy_handler(database, wait_for_lock, NULL) == SQLITE_OK &&
           sqlite3_exec(database,
                        "PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA journal_mode",
                        note_wal, &is_wal, NULL) == SQLITE_OK &&
           (is_wal ||
            sqlite3_exec(database, "PRAGMA journal_mode = PERSIST", NULL, NULL, NULL) == SQLITE_OK);
}

static vb_status sqlite_connect(void **out, const char *path, bool create, vb_error *error)
{
    if (!create && access(path, F_OK) != 0)
        return VB_FAIL_ERRNO(error, "cannot open %s", path);
    sqlite_connection *self = calloc(1, sizeof *self);
    VB_TRY_ALLOC(self, error);
    sqlite3 *database;
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | (create ? SQLITE_OPEN_CREATE : 0);
    if (sqlite3_open_v2(path, &database, flags, NULL) == SQLITE_OK && configure(database)) {
        self->database = database;
        *out = self;
        return VB_OK;
    }
    vb_status status = fail(database, path, false, error);
    sqlite3_close(database);
    free(self);
    return status;
}

/* A file that was removed or replaced must be opened again. */
static bool sqlite_is_alive(void *connection)
{
    sqlite3 *database = ((sqlite_connection *)connection)->database;
    int moved = 0;
    sqlite3_file_control(database, "main", SQLITE_FCNTL_HAS_MOVED, &moved);
    return !moved;
}

static int bind_arguments(sqlite3_stmt *prepared, const vb_sql_statement *statement)
{
    int code = SQLITE_OK;
    for (size_t i = 0; code == SQLITE_OK && i < statement->argument_count; i++) {
        char name[24];
        snprintf(name, sizeof name, "$%zu", i + 1);
        code = sqlite3_bind_text(prepared, sqlite3_bind_parameter_index(prepared, name),
                                 statement->arguments[i], -1, SQLITE_STATIC);
    }
    return code;
}

static vb_status keep_row(vb_sql_call *call, sqlite3_stmt *prepared, vb_error *error)
{
    int width = sqlite3_column_count(prepared);
    for (int i = 0; i < width; i++) {
        bool is_null = sqlite3_column_type(prepared, i) == SQLITE_NULL;
        const unsigned char *text = sqlite3_column_text(prepared, i);
        VB_TRY_ALLOC(text || is_null, error);
        size_t size = (size_t)sqlite3_column_bytes(prepared, i);
        VB_TRY(vb_sql_call_keep(call, vb_bytes_of(text, size), error));
    }
    call->rows->width = (size_t)width;
    call->rows->count++;
    return VB_OK;
}

/* Preparing costs more than a look-up by key, so a connection keeps its first statements. */
static bool prepare(sqlite3_stmt **out, bool *is_kept, sqlite3 *database, const char *text)
{
    size_t count = 0;
    for (*is_kept = true; (*out = sqlite3_next_stmt(database, *out)); count++) {
        if (strcmp(sqlite3_sql(*out), text) == 0)
            return true;
    }
    *is_kept = count < KEPT_STATEMENTS;
    return sqlite3_prepare_v2(database, text, -1, out, NULL) == SQLITE_OK;
}

static vb_status run_prepared(sqlite3_stmt **prepared, bool *is_kept, sqlite3 *database,
                              vb_sqlite_memo *memo, vb_sql_call *call, vb_error *error)
{
    const char *path = sqlite3_db_filename(database, "main");
    if (!prepare(prepared, is_kept, database, call->statement.text) ||
        bind_arguments(*prepared, &call->statement) != SQLITE_OK)
        return fail(database, path, false, error);
    int code;
    while ((code = sqlite3_step(*prepared)) == SQLITE_ROW) {
        if (memo && call->rows->count == 0)
            vb_sqlite_memo_observe(memo, database);
        if (call->rows)
            VB_TRY(keep_row(call, *prepared, error));
    }
    if (code != SQLITE_DONE)
        return fail(database, path, call->commits, error);
    if (memo)
        vb_sqlite_memo_keep(memo, database, call->rows);
    call->changed_rows = sqlite3_changes(database);
    return VB_OK;
}

static vb_status sqlite_run(void *connection, vb_sql_call *call, vb_error *error)
{
    sqlite_connection *self = connection;
    sqlite3 *database = self->database;
    vb_sqlite_memo *memo = call->rows && sqlite3_get_autocommit(database) ? &self->memo : NULL;
    const vb_sql_rows *known = memo ? vb_sqlite_memo_find(memo, database, &call->statement) : NULL;
    if (known)
        return vb_sql_rows_copy(call->rows, call->arena, known) ? VB_OK : VB_FAIL_MEMORY(error);
    sqlite3_stmt *prepared = NULL;
    bool is_kept = false;
    vb_status status = run_prepared(&prepared, &is_kept, database, memo, call, error);
    if (prepared && is_kept) {
        sqlite3_reset(prepared);
        sqlite3_clear_bindings(prepared);
    } else {
        sqlite3_finalize(prepared);
    }
    return status;
}

static void sqlite_close(void *connection, bool inherited)
{
    sqlite_connection *self = connection;
    sqlite3 *database = self->database;
    /* A checkpoint would trust locks that only the parent holds. */
    if (inherited)
        sqlite3_db_config(database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    for (sqlite3_stmt *kept; (kept = sqlite3_next_stmt(database, NULL));)
        sqlite3_finalize(kept);
    sqlite3_close(database);
    vb_sqlite_memo_release(&self->memo);
    free(self);
}

const vb_sql_driver vb_sqlite_driver = {
    .connect = sqlite_connect,
    .is_alive = sqlite_is_alive,
    .run = sqlite_run,
    .close = sqlite_close,
    .begin = "BEGIN IMMEDIATE",
    .find_column = "SELECT 1 FROM pragma_table_info($1) WHERE name = $2 COLLATE NOCASE",
};
