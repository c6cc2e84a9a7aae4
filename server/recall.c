#include "recall.h"

#include <stdlib.h>
#include <string.h>

enum {
    MIN_QUERIES = 20,
    MAX_QUERIES = 200,
    MAX_SAMPLES = 4,
    MAX_HISTORY = 200,
    MAX_FAILED_GROUPS = 20,
    /* Queries unlike any row can fail a new index too, and must not keep it rebuilding. */
    SECONDS_BETWEEN_MARKS = 6 * 3600,
};

static vb_instrument sampled_recall = {
    .name = "vecberg_sampled_recall",
    .help = "Recall of the latest sample of real queries.",
    .kind = VB_GAUGE,
    .labels = {"table", "column"},
};
static vb_instrument failing_groups = {
    .name = "vecberg_sampled_recall_failing_groups",
    .help = "Partitions, with the whole table, that were below the threshold in that sample.",
    .kind = VB_GAUGE,
    .labels = {"table", "column"},
};
static vb_instrument marked_total = {
    .name = "vecberg_segments_marked_stale_total",
    .help = "Segments that were marked stale for their recall.",
    .labels = {"table", "column"},
};

static void free_sample(server_sample *sample)
{
    free(sample->column);
    free(sample->queries);
    free(sample);
}

void server_recall_release(server_recall *recall)
{
    for (server_sample *next; recall->samples; recall->samples = next) {
        next = recall->samples->next;
        free_sample(recall->samples);
    }
    json_decref(recall->history);
}

static bool is_sample_of(const server_sample *sample, const vb_search_options *search)
{
    if (sample->dimension != search->dimension || !sample->column != !search->column)
        return false;
    return !search->column || strcmp(sample->column, search->column) == 0;
}

static server_sample *sample_for(server_recall *recall, const vb_search_options *search)
{
    size_t count = 0;
    for (server_sample *sample = recall->samples; sample; sample = sample->next, count++) {
        if (is_sample_of(sample, search))
            return sample;
    }
    server_sample *sample = count < MAX_SAMPLES ? malloc(sizeof *sample) : NULL;
    if (!sample)
        return NULL;
    *sample =
        (server_sample){search->column ? strdup(search->column) : NULL, search->dimension,
                        calloc(MAX_QUERIES * search->dimension, sizeof(float)), 0, recall->samples};
    if (sample->queries && is_sample_of(sample, search))
        return recall->samples = sample;
    free_sample(sample);
    return NULL;
}

void server_recall_sample(server_recall *recall, const vb_search_options *search, double share)
{
    if (share <= 0 || !search->queries)
        return;
    const uint64_t first = atomic_fetch_add(&recall->seen, search->query_count);
    for (size_t i = 0; i < search->query_count; i++) {
        /* Multiples of the golden ratio spread evenly, and follow no period of the traffic. */
        if ((double)((first + i) * UINT64_C(0x9e3779b97f4a7c15)) > share * 0x1p64)
            continue;
        pthread_mutex_lock(&recall->lock);
        server_sample *sample = sample_for(recall, search);
        if (sample)
            memcpy(sample->queries + sample->count++ % MAX_QUERIES * search->dimension,
                   search->queries + i * search->dimension, search->dimension * sizeof(float));
        pthread_mutex_unlock(&recall->lock);
    }
}

static server_sample *take_sample(server_recall *recall)
{
    pthread_mutex_lock(&recall->lock);
    server_sample **link = &recall->samples;
    while (*link && (*link)->count < MIN_QUERIES)
        link = &(*link)->next;
    server_sample *sample = *link;
    if (sample)
        *link = sample->next;
    pthread_mutex_unlock(&recall->lock);
    return sample;
}

/* Takes `check`. */
static void remember(server_recall *recall, json_t *check)
{
    pthread_mutex_lock(&recall->lock);
    if (!recall->history)
        recall->history = json_array();
    json_array_append_new(recall->history, check);
    if (json_array_size(recall->history) > MAX_HISTORY)
        json_array_remove(recall->history, 0);
    /* Only the latest keeps all its groups, which may be thousands. */
    size_t count = json_array_size(recall->history);
    json_t *groups = json_object_get(json_array_get(recall->history, count - 2), "groups");
    for (size_t i = json_array_size(groups), kept = 0; i-- > 1;) {
        if (json_is_true(json_object_get(json_array_get(groups, i), "passed")) ||
            ++kept > MAX_FAILED_GROUPS)
            json_array_remove(groups, i);
    }
    pthread_mutex_unlock(&recall->lock);
}

/* A group's name is a row's value, so it goes to neither the metrics nor the log. */
static void publish(server_recall *recall, const char *table, const json_t *groups)
{
    json_int_t failing = 0, marked = 0;
    for (size_t i = 0; i < json_array_size(groups); i++) {
        const json_t *group = json_array_get(groups, i);
        failing += json_is_false(json_object_get(group, "passed"));
        marked += json_integer_value(json_object_get(group, "marked_stale"));
    }
    const json_t *whole = json_array_get(groups, 0);
    const char *column = json_string_value(json_object_get(whole, "column"));
    const double measured = json_number_value(json_object_get(whole, "recall"));
    VB_MEASURE(&sampled_recall, measured, table, column);
    VB_MEASURE(&failing_groups, failing, table, column);
    VB_MEASURE(&marked_total, marked, table, column);
    VB_LOG(failing ? VB_LOG_WARNING : VB_LOG_INFO, "recall", VB_LOG_TEXT("table", table),
           VB_LOG_TEXT("column", column), VB_LOG_NUMBER("recall", measured),
           VB_LOG_NUMBER("failing_groups", failing), VB_LOG_NUMBER("marked_stale", marked));
    if (marked)
        recall->marked_at = server_now();
}

static vb_status check_sample(server_recall *recall, const server_sample *sample, vb_table *table,
                              const server_options *options, const vb_run *run, vb_error *error)
{
    const bool is_resting =
        recall->marked_at > 0 && server_now() - recall->marked_at < SECONDS_BETWEEN_MARKS;
    const vb_check_options check = {
        .column = sample->column,
        .queries = sample->queries,
        .query_count = sample->count < MAX_QUERIES ? sample->count : MAX_QUERIES,
        .dimension = sample->dimension,
        .fail_below = options->recall_threshold,
        .dry_run = options->is_read_only || is_resting,
        .run = *run,
    };
    char *text;
    SERVER_TRY(vb_table_check_index(&text, table, &check, error));
    json_t *groups = server_parse_report(text);
    if (!groups)
        return SERVER_FAIL_MEMORY(error);
    publish(recall, vb_table_name(table), groups);
    remember(recall, json_pack("{sI sI so}", "timestamp_ms", (json_int_t)time(NULL) * 1000,
                               "queries", (json_int_t)check.query_count, "groups", groups));
    return VB_OK;
}

vb_status server_recall_check(server_recall *recall, vb_table *table, const server_options *options,
                              const vb_run *run, vb_error *error)
{
    for (int i = 0; i < MAX_SAMPLES; i++) {
        server_sample *sample = take_sample(recall);
        if (!sample)
            break;
        vb_status status = check_sample(recall, sample, table, options, run, error);
        free_sample(sample);
        SERVER_TRY(status);
    }
    return VB_OK;
}

char *server_recall_history(server_recall *recall)
{
    pthread_mutex_lock(&recall->lock);
    char *text = recall->history ? json_dumps(recall->history, JSON_COMPACT) : strdup("[]");
    pthread_mutex_unlock(&recall->lock);
    return text;
}
