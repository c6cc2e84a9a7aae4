/* Index jobs that clients order. They are known only to the server that took them. */
#include <inttypes.h>
#include <string.h>

#include "upkeep.h"

typedef vb_status (*job_fn)(json_t **result, vb_table *table, const server_job_order *order,
                            server_upkeep *upkeep, vb_error *error);

static vb_status create_index(json_t **result, vb_table *table, const server_job_order *order,
                              server_upkeep *upkeep, vb_error *error)
{
    const vb_index_options options = {order->column, order->metric, order->by_partition,
                                      server_upkeep_run(upkeep)};
    vb_commit_result commit;
    SERVER_TRY(vb_table_create_index(&commit, table, &options, error));
    *result =
        json_pack("{so}", "snapshot_id",
                  commit.snapshot_id ? json_sprintf("%" PRId64, commit.snapshot_id) : json_null());
    return VB_OK;
}

static vb_status drop_index(json_t **result, vb_table *table, const server_job_order *order,
                            server_upkeep *upkeep, vb_error *error)
{
    (void)upkeep;
    *result = json_object();
    return vb_table_drop_index(table, order->column, error);
}

static vb_status check_index(json_t **result, vb_table *table, const server_job_order *order,
                             server_upkeep *upkeep, vb_error *error)
{
    const vb_check_options options = {.column = order->column,
                                      .fail_below = upkeep->options->recall_threshold,
                                      .run = server_upkeep_run(upkeep)};
    char *text;
    SERVER_TRY(vb_table_check_index(&text, table, &options, error));
    *result = server_parse_report(text);
    return VB_OK;
}

static vb_status optimize(json_t **result, vb_table *table, const server_job_order *order,
                          server_upkeep *upkeep, vb_error *error)
{
    (void)order;
    const vb_optimize_options options = {.keep_garbage = !upkeep->options->expire_older_than,
                                         .run = server_upkeep_run(upkeep)};
    char *text;
    SERVER_TRY(vb_table_optimize(&text, table, &options, error));
    *result = server_parse_report(text);
    return VB_OK;
}

static job_fn function_of(const char *kind)
{
    static const struct {
        const char *name;
        job_fn run;
    } kinds[] = {
        {"create_index", create_index},
        {"drop_index", drop_index},
        {"check_index", check_index},
        {"optimize", optimize},
    };
    for (size_t i = 0; kind && i < SERVER_COUNT(kinds); i++) {
        if (strcmp(kinds[i].name, kind) == 0)
            return kinds[i].run;
    }
    return NULL;
}

static const char *text_of(const json_t *job, const char *member)
{
    return json_string_value(json_object_get(job, member));
}

static bool is_in(const json_t *job, const char *state)
{
    return strcmp(text_of(job, "state"), state) == 0;
}

/* Jobs finish in order, so if the oldest has not, none has. */
static bool make_room(json_t *jobs)
{
    if (json_array_size(jobs) < SERVER_MAX_JOBS)
        return true;
    const json_t *oldest = json_array_get(jobs, 0);
    return !is_in(oldest, "waiting") && !is_in(oldest, "running") &&
           json_array_remove(jobs, 0) == 0;
}

vb_status server_jobs_add(json_t **out, server_upkeep *upkeep, const server_job_order *order,
                          vb_error *error)
{
    if (!function_of(order->kind))
        return SERVER_FAIL(error, VB_INVALID_INPUT,
                           "\"kind\" must be create_index, drop_index, check_index or optimize");
    *out = NULL;
    pthread_mutex_lock(&upkeep->lock);
    const bool has_room = make_room(upkeep->jobs);
    if (has_room) {
        json_t *job = json_pack("{sI ss ss ss? ss? sb ss sn sn}", "id", ++upkeep->job_count,
                                "table", order->table, "kind", order->kind, "column", order->column,
                                "metric", order->metric, "by_partition", order->by_partition,
                                "state", "waiting", "result", "error");
        if (json_array_append_new(upkeep->jobs, job) == 0)
            *out = json_deep_copy(job);
        pthread_cond_signal(&upkeep->wake);
    }
    pthread_mutex_unlock(&upkeep->lock);
    return *out || !has_room ? VB_OK : SERVER_FAIL_MEMORY(error);
}

json_t *server_jobs_list(server_upkeep *upkeep, const char *table)
{
    json_t *list = json_array();
    pthread_mutex_lock(&upkeep->lock);
    for (size_t i = 0; i < json_array_size(upkeep->jobs); i++) {
        const json_t *job = json_array_get(upkeep->jobs, i);
        if (strcmp(text_of(job, "table"), table) == 0 &&
            json_array_append_new(list, json_deep_copy(job)) != 0) {
            json_decref(list);
            list = NULL;
        }
    }
    pthread_mutex_unlock(&upkeep->lock);
    return list;
}

static vb_status run_job(json_t **result, server_upkeep *upkeep, const server_job_order *order,
                         vb_error *error)
{
    vb_table *table;
    SERVER_TRY(vb_catalog_load_table(&table, upkeep->options->catalog, order->table, error));
    vb_status status = function_of(order->kind)(result, table, order, upkeep, error);
    vb_table_close(table);
    return status;
}

bool server_jobs_run_next(server_upkeep *upkeep)
{
    json_t *job = NULL;
    for (size_t i = json_array_size(upkeep->jobs); i-- > 0;) {
        if (is_in(json_array_get(upkeep->jobs, i), "waiting"))
            job = json_array_get(upkeep->jobs, i);
    }
    if (!job || json_string_set(json_object_get(job, "state"), "running") != 0)
        return false;
    const server_job_order order = {text_of(job, "table"), text_of(job, "kind"),
                                    text_of(job, "column"), text_of(job, "metric"),
                                    json_is_true(json_object_get(job, "by_partition"))};
    pthread_mutex_unlock(&upkeep->lock);
    json_t *result = NULL;
    vb_error error;
    const bool is_done = run_job(&result, upkeep, &order, &error) == VB_OK;
    VB_LOG(is_done ? VB_LOG_INFO : VB_LOG_WARNING, "job", VB_LOG_TEXT("table", order.table),
           VB_LOG_TEXT("kind", order.kind), VB_LOG_TEXT("error", is_done ? NULL : error.message));
    pthread_mutex_lock(&upkeep->lock);
    json_object_set_new(job, "state", json_string(is_done ? "done" : "failed"));
    if (is_done)
        json_object_set(job, "result", result);
    else
        json_object_set_new(job, "error", server_json_text(error.message));
    json_decref(result);
    return true;
}
