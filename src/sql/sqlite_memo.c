#include "sql/sqlite_memo.h"

enum {
    STAMP_OFFSET = 18,
    ROLLBACK_JOURNAL = 1, /* as a format version */
    MAX_ANSWER_SIZE = 64 << 10,
    MAX_SIZE = 2 << 20,
};

static unsigned data_version_of(sqlite3 *database)
{
    unsigned version = 0;
    sqlite3_file_control(database, NULL, SQLITE_FCNTL_DATA_VERSION, &version);
    return version;
}

/* The connection's own, as closing another descriptor would drop the process's locks. */
static sqlite3_file *file_of(sqlite3 *database)
{
    sqlite3_file *file = NULL;
    sqlite3_file_control(database, NULL, SQLITE_FCNTL_FILE_POINTER, (void *)&file);
    return file;
}

static bool read_stamp(vb_sqlite_stamp *out, sqlite3_file *file)
{
    return file->pMethods->xRead(file, out, sizeof *out, STAMP_OFFSET) == SQLITE_OK &&
           out->bytes[0] == ROLLBACK_JOURNAL && out->bytes[1] == ROLLBACK_JOURNAL;
}

/* Whether the connection has seen no change since the stamp was read. */
static bool is_current(const vb_sqlite_memo *memo, sqlite3 *database)
{
    return memo->has_stamp && memo->data_version == data_version_of(database);
}

/* The lock keeps writers out, and makes a network file system read afresh. */
static bool is_file_unchanged(const vb_sqlite_memo *memo, sqlite3_file *file)
{
    if (file->pMethods->xLock(file, SQLITE_LOCK_SHARED) != SQLITE_OK)
        return false;
    vb_sqlite_stamp now;
    const bool is_same = read_stamp(&now, file) && memcmp(&now, &memo->stamp, sizeof now) == 0;
    return file->pMethods->xUnlock(file, SQLITE_LOCK_NONE) == SQLITE_OK && is_same;
}

static void forget(vb_sqlite_memo *memo)
{
    vb_arena_reset(&memo->arena);
    memo->answers = (vb_map){0};
}

static void write_key(vb_buffer *key, const vb_sql_statement *statement)
{
    key->size = 0;
    vb_buffer_append(key, statement->text, strlen(statement->text) + 1);
    for (size_t i = 0; i < statement->argument_count; i++) {
        const char *argument = statement->arguments[i];
        vb_buffer_append_u8(key, argument != NULL);
        if (argument)
            vb_buffer_append(key, argument, strlen(argument) + 1);
    }
}

const vb_sql_rows *vb_sqlite_memo_find(vb_sqlite_memo *memo, sqlite3 *database,
                                       const vb_sql_statement *statement)
{
    write_key(&memo->key, statement);
    if (memo->key.failed || !is_current(memo, database))
        return NULL;
    const vb_map_entry *known = vb_map_find(&memo->answers, vb_buffer_view(&memo->key));
    return known && is_file_unchanged(memo, file_of(database)) ? known->pointer : NULL;
}

/* Under the query's own lock, and after any rollback, the stamp is that of what the query reads. */
void vb_sqlite_memo_observe(vb_sqlite_memo *memo, sqlite3 *database)
{
    if (is_current(memo, database) || sqlite3_txn_state(database, NULL) != SQLITE_TXN_READ)
        return;
    forget(memo);
    memo->data_version = data_version_of(database);
    memo->has_stamp = read_stamp(&memo->stamp, file_of(database));
}

static bool is_small(const vb_sql_rows *rows, size_t size)
{
    for (size_t i = 0; i < rows->values.count && size <= MAX_ANSWER_SIZE; i++)
        size += sizeof(char *) + (rows->values.items[i] ? strlen(rows->values.items[i]) : 0);
    return size <= MAX_ANSWER_SIZE;
}

void vb_sqlite_memo_keep(vb_sqlite_memo *memo, sqlite3 *database, const vb_sql_rows *rows)
{
    if (memo->key.failed || !is_current(memo, database) || !is_small(rows, memo->key.size))
        return;
    if (memo->arena.held > MAX_SIZE) {
        vb_arena_release(&memo->arena);
        forget(memo);
    }
    vb_sql_rows *copy = VB_NEW(&memo->arena, vb_sql_rows);
    if (!copy || !vb_sql_rows_copy(copy, &memo->arena, rows))
        return;
    vb_map_entry *entry =
        vb_map_entry_for(&memo->answers, &memo->arena, vb_buffer_view(&memo->key));
    if (entry)
        entry->pointer = copy;
}

void vb_sqlite_memo_release(vb_sqlite_memo *memo)
{
    vb_arena_release(&memo->arena);
    vb_buffer_release(&memo->key);
}
