#include "upkeep.h"

#include <string.h>

#include "index_gauges.h"

static vb_instrument steps_total = {
    .name = "vecberg_upkeep_steps_total",
    .help = "What upkeep has done to indexes.",
    .labels = {"table", "action"},
};
static vb_instrument failures_total = {
    .name = "vecberg_upkeep_failures_total",
    .help = "Visits of upkeep that failed. The table is empty if the catalog could not be listed.",
    .labels = {"table"},
};
static vb_instrument finished_seconds = {
    .name = "vecberg_upkeep_finished_timestamp_seconds",
    .help = "When upkeep last finished a round over all tables.",
    .kind = VB_GAUGE,
};

static bool is_wanted(void *context, const char *stage, int64_t done, int64_t total)
{
    (void)stage, (void)done, (void)total;
    return !((server_upkeep *)context)->is_stopping;
}

vb_run server_upkeep_run(server_upkeep *upkeep)
{
    const server_options *options = upkeep->options;
    return (vb_run){options->upkeep_threads, options->run.memory_limit, is_wanted, upkeep};
}

static vb_status mend(server_upkeep *self, vb_table *table, vb_error *error)
{
    const vb_optimize_options options = {.index_only = true,
                                         .keep_garbage = !self->options->expire_older_than,
                                         .run = server_upkeep_run(self)};
    char *text;
    SERVER_TRY(vb_table_optimize(&text, table, &options, error));
    json_t *steps = server_parse_report(text);
    size_t count = json_array_size(steps);
    for (size_t i = 0; i < count; i++) {
        const json_t *step = json_array_get(steps, i);
        const char *action = json_string_value(json_object_get(step, "action"));
        VB_MEASURE(&steps_total, 1, vb_table_name(table), action);
        VB_LOG(VB_LOG_INFO, "upkeep", VB_LOG_TEXT("table", vb_table_name(table)),
               VB_LOG_TEXT("action", action),
               VB_LOG_TEXT("reason", json_string_value(json_object_get(step, "reason"))),
               VB_LOG_TEXT("snapshot_id", json_string_value(json_object_get(step, "snapshot_id"))));
    }
    json_decref(steps);
    return count ? server_gauges_publish(&count, self->shown, table, error) : VB_OK;
}

static vb_status expire(server_upkeep *self, vb_table *table, vb_error *error)
{
    const vb_expire_options options = {.older_than = self->options->expire_older_than,
                                       .run = server_upkeep_run(self)};
    char *text;
    SERVER_TRY(vb_table_expire(&text, table, &options, error));
    json_t *report = server_parse_report(text);
    const size_t snapshots = json_array_size(json_object_get(report, "snapshot_ids"));
    if (snapshots)
        VB_LOG(VB_LOG_INFO, "expired", VB_LOG_TEXT("table", vb_table_name(table)),
               VB_LOG_NUMBER("snapshots", snapshots),
               VB_LOG_NUMBER("files", json_array_size(json_object_get(report, "files"))));
    json_decref(report);
    return VB_OK;
}

/* A table with no index is some other program's concern, and is left alone. */
static vb_status tend(server_upkeep *self, vb_table *table, vb_error *error)
{
    size_t index_count;
    SERVER_TRY(server_gauges_publish(&index_count, self->shown, table, error));
    if (index_count == 0)
        return VB_OK;
    server_table *served = server_tables_find(self->tables, vb_table_name(table));
    const vb_run run = server_upkeep_run(self);
    if (served)
        SERVER_TRY(server_recall_check(&served->recall, table, self->options, &run, error));
    if (self->options->is_read_only)
        return VB_OK;
    SERVER_TRY(mend(self, table, error));
    return self->options->expire_older_than ? expire(self, table, error) : VB_OK;
}

static void note_outcome(const char *table, vb_status status, const vb_error *error)
{
    const bool has_failed = status != VB_OK && status != VB_CANCELLED && status != VB_NO_SUCH_TABLE;
    VB_MEASURE(&failures_total, has_failed, table);
    if (has_failed)
        VB_LOG(VB_LOG_WARNING, "upkeep_failed", VB_LOG_TEXT("table", table),
               VB_LOG_TEXT("error", error->message));
}

static void visit(server_upkeep *self, const char *name)
{
    vb_table *table = NULL;
    vb_error error;
    vb_status status = vb_catalog_load_table(&table, self->options->catalog, name, &error);
    if (status == VB_OK) {
        status = tend(self, table, &error);
        vb_table_close(table);
    }
    note_outcome(name, status, &error);
}

/* Runs any jobs meanwhile. False if it is time to stop. */
static bool rest(server_upkeep *self, double seconds)
{
    const double end = server_now() + seconds;
    pthread_mutex_lock(&self->lock);
    while (!self->is_stopping &&
           (server_jobs_run_next(self) || server_wait_until(&self->wake, &self->lock, end))) {
    }
    pthread_mutex_unlock(&self->lock);
    return !self->is_stopping;
}

static void make_round(server_upkeep *self)
{
    char *text = NULL;
    vb_error error;
    vb_status status = vb_catalog_list_tables(&text, self->options->catalog, NULL, &error);
    note_outcome(NULL, status, &error);
    if (status != VB_OK)
        return;
    json_t *tables = server_parse_report(text);
    server_gauges_keep_listed(self->shown, tables);
    for (size_t i = 0; i < json_array_size(tables); i++) {
        const double start = server_now();
        visit(self, json_string_value(json_object_get(json_array_get(tables, i), "table")));
        if (!rest(self, (server_now() - start) * (1 / self->options->upkeep_share - 1)))
            break;
    }
    json_decref(tables);
    VB_MEASURE(&finished_seconds, time(NULL), NULL);
}

/* From 0.5 to 1.5, by the clock's last digits, so that servers do not keep in step. */
static double jitter(void)
{
    return 0.5 + (double)((uint64_t)(server_now() * 1e6) % 1000) / 1000;
}

static void *work(void *context)
{
    enum {
        IDLE_SECONDS = 3600
    };
    server_upkeep *self = context;
    const double interval = self->options->upkeep_interval;
    while (rest(self, interval > 0 ? interval * jitter() : IDLE_SECONDS)) {
        if (interval > 0)
            make_round(self);
    }
    return NULL;
}

vb_status server_upkeep_start(server_upkeep *upkeep, const server_options *options,
                              server_tables *tables, vb_error *error)
{
    upkeep->options = options;
    upkeep->tables = tables;
    upkeep->jobs = json_array();
    upkeep->shown = json_object();
    if (!upkeep->jobs || !upkeep->shown)
        return SERVER_FAIL_MEMORY(error);
    int code = pthread_create(&upkeep->thread, NULL, work, upkeep);
    upkeep->has_started = code == 0;
    return code ? SERVER_FAIL(error, VB_IO, "cannot start upkeep: %s", strerror(code)) : VB_OK;
}

void server_upkeep_stop(server_upkeep *upkeep)
{
    pthread_mutex_lock(&upkeep->lock);
    upkeep->is_stopping = true;
    pthread_cond_signal(&upkeep->wake);
    pthread_mutex_unlock(&upkeep->lock);
    if (upkeep->has_started)
        pthread_join(upkeep->thread, NULL);
    json_decref(upkeep->shown);
    json_decref(upkeep->jobs);
}
