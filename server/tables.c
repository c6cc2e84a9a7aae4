#include "tables.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "service.h"

enum {
    MAX_TENANT_STALENESS = 60, /* seconds; more would be a way into the past */
};

/* Requests keep it, as another may replace it when the table has been dropped and made again. */
typedef struct server_reader {
    vb_table *handle;
    atomic_size_t references;
} server_reader;

static void release_reader(void *resource)
{
    server_reader *reader = resource;
    if (!reader || atomic_fetch_sub(&reader->references, 1) != 1)
        return;
    vb_table_close(reader->handle);
    free(reader);
}

static void free_table(void *resource)
{
    server_table *table = resource;
    release_reader(table->reader);
    vb_table_close(table->idle_writer);
    server_recall_release(&table->recall);
    free(table->name);
    free(table);
}

void server_tables_close(server_tables *tables)
{
    tdestroy(tables->tree, free_table);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const server_table *)a)->name, ((const server_table *)b)->name);
}

server_table *server_tables_find(server_tables *tables, const char *name)
{
    server_table key;
    key.name = (char *)name;
    pthread_mutex_lock(&tables->lock);
    server_table **node = tfind(&key, &tables->tree, compare_names);
    server_table *table = node ? *node : NULL;
    pthread_mutex_unlock(&tables->lock);
    return table;
}

/* The catalog's own message suggests other tables' names. */
static vb_status fail_no_table(const char *name, vb_error *error)
{
    return SERVER_FAIL(error, VB_NO_SUCH_TABLE, "there is no table %s", name);
}

static vb_status load(vb_table **out, const server_request *request, const char *name,
                      vb_error *error)
{
    vb_status status = vb_catalog_load_table(out, request->options->catalog, name, error);
    if (status == VB_NO_SUCH_TABLE || status == VB_INVALID_INPUT)
        return fail_no_table(name, error);
    if (status == VB_OK)
        return VB_OK;
    VB_LOG(VB_LOG_ERROR, "load_failed", VB_LOG_TEXT("table", name),
           VB_LOG_TEXT("error", error->message));
    return SERVER_FAIL(error, VB_IO, "cannot load %s; see the server's log", name);
}

static vb_status load_reader(server_reader **out, const server_request *request, const char *name,
                             vb_error *error)
{
    vb_table *handle;
    SERVER_TRY(load(&handle, request, name, error));
    *out = malloc(sizeof **out);
    if (!*out) {
        vb_table_close(handle);
        return SERVER_FAIL_MEMORY(error);
    }
    **out = (server_reader){handle, 1};
    return VB_OK;
}

/* Only a table that exists is entered, so that requests cannot fill the memory with names. */
static vb_status enter(server_table **out, server_request *request, const char *name,
                       vb_error *error)
{
    server_table *table = calloc(1, sizeof *table);
    if (!table)
        return SERVER_FAIL_MEMORY(error);
    table->name = strdup(name);
    table->checked_at = server_now();
    vb_status status =
        table->name ? load_reader(&table->reader, request, name, error) : SERVER_FAIL_MEMORY(error);
    *out = NULL;
    if (status == VB_OK) {
        server_tables *tables = &request->service->tables;
        pthread_mutex_lock(&tables->lock);
        server_table **node = tsearch(table, &tables->tree, compare_names);
        *out = node ? *node : NULL;
        pthread_mutex_unlock(&tables->lock);
        status = *out ? VB_OK : SERVER_FAIL_MEMORY(error);
    }
    if (*out != table)
        free_table(table);
    return status;
}

static server_reader *retain_if_fresh(server_table *table, double since)
{
    pthread_mutex_lock(&table->lock);
    server_reader *reader = table->checked_at >= since ? table->reader : NULL;
    if (reader)
        reader->references++;
    pthread_mutex_unlock(&table->lock);
    return reader;
}

static vb_status refresh(server_reader **out, server_table *table, const server_request *request,
                         vb_error *error)
{
    const double start = server_now();
    server_reader *const old = table->reader;
    *out = old;
    vb_status status = VB_OK;
    if (!old || vb_table_refresh(old->handle, error) != VB_OK) {
        *out = NULL;
        status = load_reader(out, request, table->name, error);
    }
    if (status != VB_OK && status != VB_NO_SUCH_TABLE)
        return status;
    pthread_mutex_lock(&table->lock);
    table->reader = *out;
    table->checked_at = start;
    if (*out)
        (*out)->references++;
    pthread_mutex_unlock(&table->lock);
    if (*out != old)
        release_reader(old);
    return status;
}

/* One look at the catalog serves all the requests that came before it began. */
static vb_status retain_reader(server_reader **out, server_table *table,
                               const server_request *request, double since, vb_error *error)
{
    *out = retain_if_fresh(table, since);
    if (*out)
        return VB_OK;
    pthread_mutex_lock(&table->refreshing);
    *out = retain_if_fresh(table, since);
    vb_status status = *out ? VB_OK : refresh(out, table, request, error);
    pthread_mutex_unlock(&table->refreshing);
    return status;
}

vb_status server_authorize(const server_grant **out, server_request *request, server_right right,
                           vb_error *error)
{
    const char *name = server_parameter(request, "table");
    *out = server_table_grant(request, name);
    if (!*out || !(*out)->rights)
        return fail_no_table(name, error);
    if (!((*out)->rights & right))
        return SERVER_FAIL(error, VB_DENIED, "this token may not %s %s",
                           right == SERVER_READ    ? "read"
                           : right == SERVER_WRITE ? "write"
                                                   : "manage",
                           name);
    if (right != SERVER_READ && request->options->is_read_only)
        return SERVER_FAIL(error, VB_DENIED, "this server is read-only");
    return VB_OK;
}

static void close_handle(void *handle)
{
    vb_table_close(handle);
}

static vb_status apply_grant(vb_table **handle, server_request *request, const server_grant *grant,
                             vb_error *error)
{
    server_note(request, VB_LOG_TEXT("table", server_parameter(request, "table")));
    if (!server_grant_is_restricted(grant))
        return VB_OK;
    SERVER_TRY(vb_table_restrict(handle, *handle, &grant->restriction, error));
    return server_own(request, close_handle, *handle, error);
}

static vb_status find_or_enter(server_table **out, server_request *request, vb_error *error)
{
    const char *name = server_parameter(request, "table");
    *out = server_tables_find(&request->service->tables, name);
    return *out ? VB_OK : enter(out, request, name, error);
}

vb_status server_table_to_read(vb_table **out, server_table **entry, server_request *request,
                               double staleness, vb_error *error)
{
    const server_grant *grant;
    SERVER_TRY(server_authorize(&grant, request, SERVER_READ, error));
    const vb_restriction *restriction = &grant->restriction;
    if (restriction->row_filter.text && !restriction->allows_past &&
        staleness > MAX_TENANT_STALENESS)
        staleness = MAX_TENANT_STALENESS;
    server_table *table;
    SERVER_TRY(find_or_enter(&table, request, error));
    server_reader *reader;
    SERVER_TRY(retain_reader(&reader, table, request, request->start - staleness, error));
    *out = reader->handle;
    SERVER_TRY(server_own(request, release_reader, reader, error));
    if (entry)
        *entry = table;
    return apply_grant(out, request, grant, error);
}

typedef struct loan {
    server_table *table;
    vb_table *handle; /* or NULL */
} loan;

static vb_table *exchange_writer(server_table *table, vb_table *handle)
{
    pthread_mutex_lock(&table->lock);
    vb_table *idle = table->idle_writer;
    table->idle_writer = handle;
    pthread_mutex_unlock(&table->lock);
    return idle;
}

static void return_writer(void *resource)
{
    loan *lent = resource;
    if (lent->handle)
        vb_table_close(exchange_writer(lent->table, lent->handle));
    free(lent);
}

static vb_status borrow_writer(vb_table **out, server_table *table, server_request *request,
                               vb_error *error)
{
    loan *lent = calloc(1, sizeof *lent);
    SERVER_TRY(server_own(request, return_writer, lent, error));
    *out = exchange_writer(table, NULL);
    if (!*out || vb_table_renew(*out, error) != VB_OK) {
        vb_table_close(*out);
        SERVER_TRY(load(out, request, table->name, error));
    }
    *lent = (loan){table, *out};
    return VB_OK;
}

vb_status server_table_to_write(vb_table **out, server_request *request, server_right right,
                                vb_error *error)
{
    const server_grant *grant;
    SERVER_TRY(server_authorize(&grant, request, right, error));
    server_table *table;
    SERVER_TRY(find_or_enter(&table, request, error));
    SERVER_TRY(borrow_writer(out, table, request, error));
    return apply_grant(out, request, grant, error);
}
