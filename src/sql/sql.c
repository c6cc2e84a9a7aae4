/* A database is a pool of connections, each lent to one statement or transaction at a time.
 *
 * A fork waits until no connection is lent, so that the child inherits no lock, be it ours or
 * SQLite's. The child then gives up the idle connections and makes its own. */
#include "sql/sql.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "sql/driver.h"

enum {
    MAX_IDLE = 8,
    FORK_WAIT_NS = 100 * 1000,
};

struct vb_sql {
    const vb_sql_driver *driver;
    const char *address;
    void *transaction; /* the connection, if this stands for a transaction and has no pool */
    pthread_mutex_t mutex;
    pid_t owner; /* of the idle connections */
    void *idle[MAX_IDLE];
    size_t idle_count;
};

/* A fork holds the gate, so that no call can start while it waits for those under way. */
static pthread_mutex_t fork_gate = PTHREAD_MUTEX_INITIALIZER;
static atomic_size_t calls_under_way;

static void begin_call(void)
{
    pthread_mutex_lock(&fork_gate);
    calls_under_way++;
    pthread_mutex_unlock(&fork_gate);
}

static void end_call(void)
{
    calls_under_way--;
}

static void before_fork(void)
{
    pthread_mutex_lock(&fork_gate);
    while (calls_under_way)
        vb_clock_sleep_ns(FORK_WAIT_NS);
}

static void after_fork(void)
{
    pthread_mutex_unlock(&fork_gate);
}

static void watch_forks(void)
{
    pthread_atfork(before_fork, after_fork, after_fork);
}

static void close_idle(vb_sql *sql)
{
    while (sql->idle_count)
        sql->driver->close(sql->idle[--sql->idle_count], sql->owner != getpid());
}

static void *take_idle(vb_sql *sql)
{
    pthread_mutex_lock(&sql->mutex);
    if (sql->owner != getpid()) {
        close_idle(sql);
        sql->owner = getpid();
    }
    void *connection = sql->idle_count ? sql->idle[--sql->idle_count] : NULL;
    pthread_mutex_unlock(&sql->mutex);
    return connection;
}

static vb_status borrow(void **out, vb_sql *sql, bool create, vb_error *error)
{
    begin_call();
    while ((*out = take_idle(sql))) {
        if (!sql->driver->is_alive || sql->driver->is_alive(*out))
            return VB_OK;
        sql->driver->close(*out, false);
    }
    vb_status status = sql->driver->connect(out, sql->address, create, error);
    if (status != VB_OK)
        end_call();
    return status;
}

/* A connection that has failed is closed, which also rolls back what it had begun. */
static void give_back(vb_sql *sql, void *connection, bool reusable)
{
    pthread_mutex_lock(&sql->mutex);
    bool kept = reusable && sql->idle_count < MAX_IDLE;
    if (kept)
        sql->idle[sql->idle_count++] = connection;
    pthread_mutex_unlock(&sql->mutex);
    if (!kept)
        sql->driver->close(connection, false);
    end_call();
}

static void close_database(void *database)
{
    vb_sql *sql = database;
    begin_call();
    close_idle(sql);
    end_call();
    pthread_mutex_destroy(&sql->mutex);
}

/* The path is made absolute, as the working folder may change before the next connection. */
static vb_status choose_file(vb_sql *sql, vb_arena *arena, vb_bytes path, vb_error *error)
{
    if (!path.size || vb_bytes_equal(path, vb_bytes_of_text(":memory:")))
        return VB_FAIL(error, VB_UNSUPPORTED,
                       "SQLite databases in memory are not supported: name a file");
    char *folder = path.data[0] == '/' ? NULL : getcwd(NULL, 0);
    if (path.data[0] != '/' && !folder)
        return VB_FAIL_ERRNO(error, "cannot find the working folder");
    sql->driver = &vb_sqlite_driver;
    sql->address = folder ? vb_arena_format(arena, "%s/%.*s", folder, VB_BYTES_ARGS(path))
                          : vb_arena_text(arena, path);
    free(folder);
    return VB_OK;
}

static vb_status choose_driver(vb_sql *sql, vb_arena *arena, const char *address, vb_error *error)
{
    const char *rest = strstr(address, "://");
    if (!rest)
        return choose_file(sql, arena, vb_bytes_of_text(address), error);
    vb_bytes scheme = vb_bytes_of(address, strcspn(address, "+:"));
    rest += strlen("://");
    if (vb_bytes_equal(scheme, vb_bytes_of_text("sqlite"))) {
        if (*rest && *rest != '/')
            return VB_FAIL(error, VB_INVALID_INPUT,
                           "a SQLite address is sqlite:///relative/path or sqlite:////full/path");
        rest += *rest == '/';
        return choose_file(sql, arena, vb_bytes_of(rest, strcspn(rest, "?")), error);
    }
    if (!vb_bytes_equal(scheme, vb_bytes_of_text("postgresql")) &&
        !vb_bytes_equal(scheme, vb_bytes_of_text("postgres")))
        return VB_FAIL(error, VB_UNSUPPORTED,
                       "\"%.*s\" databases are not supported: use sqlite or postgresql",
                       VB_BYTES_ARGS(scheme));
    sql->driver = &vb_postgres_driver;
    sql->address = vb_arena_format(arena, "postgresql://%s", rest);
    return VB_OK;
}

vb_status vb_sql_open(vb_sql **out, vb_arena *arena, const char *address, vb_error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);

    vb_sql *sql = VB_NEW(arena, vb_sql);
    VB_TRY_ALLOC(sql, error);
    VB_TRY(choose_driver(sql, arena, address, error));
    VB_TRY_ALLOC(sql->address, error);
    pthread_mutex_init(&sql->mutex, NULL);
    VB_TRY_ALLOC(vb_arena_defer(arena, close_database, sql), error);
    *out = sql;
    return VB_OK;
}

const char *vb_sql_file(const vb_sql *sql)
{
    return sql->driver == &vb_sqlite_driver ? sql->address : NULL;
}

vb_status vb_sql_call_keep(vb_sql_call *call, vb_bytes value, vb_error *error)
{
    const char *copy = value.data ? vb_arena_text(call->arena, value) : NULL;
    VB_TRY_ALLOC(copy || !value.data, error);
    VB_TRY_ALLOC(VB_PUSH(call->arena, &call->rows->values, copy), error);
    return VB_OK;
}

bool vb_sql_rows_copy(vb_sql_rows *out, vb_arena *arena, const vb_sql_rows *rows)
{
    const size_t count = rows->values.count;
    const char **values = VB_NEW_ARRAY(arena, const char *, count);
    for (size_t i = 0; values && i < count; i++) {
        const char *value = rows->values.items[i];
        if (value && !(values[i] = vb_arena_strdup(arena, value)))
            return false;
    }
    *out = (vb_sql_rows){rows->count, rows->width, {values, count, count}};
    return values != NULL;
}

static vb_status run(vb_sql *sql, vb_sql_call *call, vb_error *error)
{
    if (sql->transaction)
        return sql->driver->run(sql->transaction, call, error);
    void *connection;
    VB_TRY(borrow(&connection, sql, call->commits, error));
    vb_status status = sql->driver->run(connection, call, error);
    give_back(sql, connection, status == VB_OK || status == VB_CONFLICT);
    return status;
}

vb_status vb_sql_query(vb_sql_rows *out, vb_arena *arena, vb_sql *sql, vb_sql_statement statement,
                       vb_error *error)
{
    *out = (vb_sql_rows){0};
    return run(sql, &(vb_sql_call){.statement = statement, .rows = out, .arena = arena}, error);
}

vb_status vb_sql_change(int64_t *changed_rows, vb_sql *sql, vb_sql_statement statement,
                        vb_error *error)
{
    vb_sql_call call = {.statement = statement, .commits = !sql->transaction};
    VB_TRY(run(sql, &call, error));
    if (changed_rows)
        *changed_rows = call.changed_rows;
    return VB_OK;
}

vb_status vb_sql_has_column(bool *out, vb_sql *sql, const char *table, const char *column,
                            vb_error *error)
{
    vb_arena arena = {0};
    vb_sql_rows rows;
    vb_status status =
        vb_sql_query(&rows, &arena, sql, VB_SQL(sql->driver->find_column, table, column), error);
    vb_arena_release(&arena);
    *out = rows.count > 0;
    return status == VB_NOT_FOUND ? VB_OK : status;
}

vb_status vb_sql_transact(vb_sql *sql, vb_sql_work_fn work, void *context, vb_error *error)
{
    if (sql->transaction)
        return work(context, sql, error);
    vb_sql transaction = {.driver = sql->driver, .address = sql->address};
    VB_TRY(borrow(&transaction.transaction, sql, true, error));
    vb_status status = vb_sql_change(NULL, &transaction, VB_SQL_PLAIN(sql->driver->begin), error);
    if (status == VB_OK)
        status = work(context, &transaction, error);
    if (status == VB_OK)
        status = run(&transaction,
                     &(vb_sql_call){.statement = VB_SQL_PLAIN("COMMIT"), .commits = true}, error);
    vb_error ignored;
    bool reusable = status == VB_OK ||
                    vb_sql_change(NULL, &transaction, VB_SQL_PLAIN("ROLLBACK"), &ignored) == VB_OK;
    give_back(sql, transaction.transaction, reusable);
    return status;
}
