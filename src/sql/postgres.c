/* An address may hold a password, so no message quotes it. */
#include <fcntl.h>
#include <libpq-fe.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/library.h"
#include "sql/driver.h"

// clang-format off
#define FUNCTIONS(X)                                                                               \
    X(PQclear) X(PQcmdStatus) X(PQcmdTuples) X(PQconnectdbParams) X(PQconninfoFree)                \
    X(PQconninfoParse) X(PQerrorMessage) X(PQexec) X(PQexecParams) X(PQfinish) X(PQgetisnull)      \
    X(PQgetvalue) X(PQnfields) X(PQntuples) X(PQresultErrorField) X(PQresultStatus)                \
    X(PQsetNoticeProcessor) X(PQsocket) X(PQstatus)
// clang-format on
VB_LIBRARY(pq, "libpq.so.5", FUNCTIONS);

static vb_status fail(vb_status status, const char *message, vb_error *error)
{
    return VB_FAIL(error, status, "PostgreSQL: %.*s", (int)strcspn(message, "\n"), message);
}

/* libpq would print them. */
static void ignore_notice(void *context, const char *message)
{
    (void)context;
    (void)message;
}

/* libpq's own complaint quotes the address. So does a failure to find the host, if an unescaped
 * `@` or `/` has pushed part of the password there. */
static vb_status check_address(const char *address, vb_error *error)
{
    const char *user = address + strlen("postgresql://");
    const char *after_user = user + strcspn(user, "@/");
    const char *stray = strchr(after_user + (*after_user == '@'), '@');
    const char *query = strchr(after_user, '?');
    PQconninfoOption *options = pq.PQconninfoParse(address, NULL);
    bool is_valid = options && (!stray || (query && query < stray));
    pq.PQconninfoFree(options);
    if (is_valid)
        return VB_OK;
    return VB_FAIL(error, VB_INVALID_INPUT,
                   "the PostgreSQL address is not postgresql://user:password@host:port/database"
                   "?option=value, with special characters percent-encoded");
}

static vb_status postgres_run(void *connection, vb_sql_call *call, vb_error *error);

/* A server may be set to acknowledge commits before they are on disk. */
static vb_status configure(PGconn *connection, vb_error *error)
{
    char wait[16];
    snprintf(wait, sizeof wait, "%ds", VB_SQL_WAIT_SECONDS);
    const char *text = "SELECT set_config('lock_timeout', $1, false),"
                       " set_config('default_transaction_isolation', 'read committed', false),"
                       " CASE current_setting('synchronous_commit') WHEN 'off'"
                       " THEN set_config('synchronous_commit', 'on', false) END";
    pq.PQsetNoticeProcessor(connection, ignore_notice, NULL);
    return postgres_run(connection, &(vb_sql_call){.statement = VB_SQL(text, wait)}, error);
}

static vb_status postgres_connect(void **out, const char *address, bool create, vb_error *error)
{
    (void)create;
    VB_TRY(vb_library_load(&pq_library, error));
    VB_TRY(check_address(address, error));
    /* The address overrides what comes before it. */
    const char *const keys[] = {"connect_timeout",
                                "keepalives_idle",
                                "tcp_user_timeout",
                                "fallback_application_name",
                                "dbname",
                                "client_encoding",
                                NULL};
    const char *const values[] = {"10", "30", "60000", "vecberg", address, "UTF8", NULL};
    PGconn *connection = pq.PQconnectdbParams(keys, values, true);
    VB_TRY_ALLOC(connection, error);
    vb_status status = pq.PQstatus(connection) == CONNECTION_OK
                           ? configure(connection, error)
                           : fail(VB_IO, pq.PQerrorMessage(connection), error);
    if (status == VB_OK)
        *out = connection;
    else
        pq.PQfinish(connection);
    return status;
}

/* A server says nothing to an idle connection, except that it is closing it. */
static bool postgres_is_alive(void *connection)
{
    struct pollfd socket = {.fd = pq.PQsocket(connection), .events = POLLIN};
    return pq.PQstatus(connection) == CONNECTION_OK && poll(&socket, 1, 0) == 0;
}

static vb_status keep_rows(vb_sql_call *call, const PGresult *result, vb_error *error)
{
    for (int row = 0; row < pq.PQntuples(result); row++) {
        for (int column = 0; column < pq.PQnfields(result); column++) {
            vb_bytes value = {0};
            if (!pq.PQgetisnull(result, row, column))
                value = vb_bytes_of_text(pq.PQgetvalue(result, row, column));
            VB_TRY(vb_sql_call_keep(call, value, error));
        }
    }
    call->rows->width = (size_t)pq.PQnfields(result);
    call->rows->count = (size_t)pq.PQntuples(result);
    return VB_OK;
}

/* Only an ERROR from a server that is still there proves that a statement was undone. */
static vb_status explain(PGconn *connection, const PGresult *result, bool commits, vb_error *error)
{
    const char *state = pq.PQresultErrorField(result, PG_DIAG_SQLSTATE);
    const char *message = pq.PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    if (!message)
        message = pq.PQerrorMessage(connection);
    if (!state || pq.PQstatus(connection) != CONNECTION_OK || strncmp(state, "08", 2) == 0 ||
        strncmp(state, "57P", 3) == 0)
        return fail(commits ? VB_COMMIT_UNKNOWN : VB_IO, message, error);
    return fail(strncmp(state, "23", 2) == 0 ? VB_CONFLICT : VB_IO, message, error);
}

static vb_status postgres_run(void *connection, vb_sql_call *call, vb_error *error)
{
    const vb_sql_statement *statement = &call->statement;
    PGresult *result =
        statement->argument_count
            ? pq.PQexecParams(connection, statement->text, (int)statement->argument_count, NULL,
                              statement->arguments, NULL, NULL, 0)
            : pq.PQexec(connection, statement->text);
    vb_status status = VB_OK;
    if (pq.PQresultStatus(result) != PGRES_COMMAND_OK &&
        pq.PQresultStatus(result) != PGRES_TUPLES_OK)
        status = explain(connection, result, call->commits, error);
    else if (call->commits && strcmp(pq.PQcmdStatus(result), "ROLLBACK") == 0)
        status = fail(VB_IO, "the transaction had failed, and was rolled back", error);
    else if (call->rows)
        status = keep_rows(call, result, error);
    else
        call->changed_rows = strtoll(pq.PQcmdTuples(result), NULL, 10);
    pq.PQclear(result);
    return status;
}

static void postgres_close(void *connection, bool inherited)
{
    /* The goodbye that libpq sends must not end the parent's session. */
    if (inherited) {
        int nowhere = open("/dev/null", O_RDWR | O_CLOEXEC);
        if (nowhere < 0)
            return;
        dup2(nowhere, pq.PQsocket(connection));
        close(nowhere);
    }
    pq.PQfinish(connection);
}

const vb_sql_driver vb_postgres_driver = {
    .connect = postgres_connect,
    .is_alive = postgres_is_alive,
    .run = postgres_run,
    .close = postgres_close,
    /* The lock's number spells "vecberg". */
    .begin = "BEGIN; SELECT pg_advisory_xact_lock(x'76656362657267'::bigint)",
    .find_column = "SELECT 1 FROM pg_attribute"
                   " WHERE attrelid = to_regclass($1) AND attname = $2 AND NOT attisdropped",
};
