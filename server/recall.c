#include "recall.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MIN_QUERIES = 20,
    MAX_QUERIES = 200,
    MAX_SAMPLES = 8,
    MAX_HISTORY = 200,
    MAX_FAILED_GROUPS = 20,
    /* A threshold that even a new index misses must not keep it rebuilding. */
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

/* The smallest sample gives way, so that odd spellings of a column cannot keep the others out. */
static server_sample *sample_for(server_recall *recall, const vb_search_options *search)
{
    size_t count = 0;
    server_sample **smallest = &recall->samples;
    for (server_sample **link = smallest; *link; link = &(*link)->next, count++) {
        if (is_sample_of(*link, search))
            return *link;
        smallest = (*link)->count <= (*smallest)->count ? link : smallest;
    }
    if (count == MAX_SAMPLES) {
        server_sample *dropped = *smallest;
        *smallest = dropped->next;
        free_sample(dropped);
    }
    server_sample *sample = malloc(sizeof *sample);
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

static json_int_t count_failing(const json_t *groups)
{
    json_int_t failing = 0;
    for (size_t i = 0; i < json_array_size(groups); i++)
        failing += json_is_false(json_object_get(json_array_get(groups, i), "passed"));
    return failing;
}

/* A group's name is a row's value, so it goes to neither the metrics nor the log. */
static void publish(const char *table, const json_t *groups)
{
    const json_t *whole = json_array_get(groups, 0);
    const char *column = json_string_value(json_object_get(whole, "column"));
    const double measured = json_number_value(json_object_get(whole, "recall"));
    const json_int_t marked = json_integer_value(json_object_get(whole, "marked_stale"));
    const json_int_t failing = count_failing(groups);
    VB_MEASURE(&sampled_recall, measured, table, column);
    VB_MEASURE(&failing_groups, failing, table, column);
    VB_MEASURE(&marked_total, marked, table, column);
    VB_LOG(failing ? VB_LOG_WARNING : VB_LOG_INFO, "recall", VB_LOG_TEXT("table", table),
           VB_LOG_TEXT("column", column), VB_LOG_NUMBER("recall", measured),
           VB_LOG_NUMBER("failing_groups", failing), VB_LOG_NUMBER("marked_stale", marked));
}

void server_recall_withdraw(const char *table, const char *column)
{
    VB_MEASURE(&sampled_recall, NAN, table, column);
    VB_MEASURE(&failing_groups, NAN, table, column);
}

static vb_status check_index(json_t **groups, vb_table *table, const vb_check_options *check,
                             vb_error *error)
{
    char *text;
    SERVER_TRY(vb_table_check_index(&text, table, check, error));
    *groups = server_parse_report(text);
    return *groups ? VB_OK : SERVER_FAIL_MEMORY(error);
}

/* An index is made from the rows alone, so building it again helps only if it fails on those too.
 * Queries therefore never mark a segment themselves, and no client can slow the others with them.
 */
static vb_status mark_what_rows_fail(server_recall *recall, json_t *whole, vb_table *table,
                                     const vb_check_options *sampled, vb_error *error)
{
    if (recall->marked_at > 0 && server_now() - recall->marked_at < SECONDS_BETWEEN_MARKS)
        return VB_OK;
    const vb_check_options check = {.column = json_string_value(json_object_get(whole, "column")),
                                    .fail_below = sampled->fail_below,
                                    .run = sampled->run};
    json_t *groups;
    SERVER_TRY(check_index(&groups, table, &check, error));
    json_int_t marked = 0;
    for (size_t i = 0; i < json_array_size(groups); i++)
        marked += json_integer_value(json_object_get(json_array_get(groups, i), "marked_stale"));
    json_decref(groups);
    json_integer_set(json_object_get(whole, "marked_stale"), marked);
    if (marked)
        recall->marked_at = server_now();
    return VB_OK;
}

static vb_status check_sample(server_recall *recall, const server_sample *sample, vb_table *table,
                              const server_options *options, const vb_run *run, vb_error *error)
{
    const vb_check_options check = {
        .column = sample->column,
        .queries = sample->queries,
        .query_count = sample->count < MAX_QUERIES ? sample->count : MAX_QUERIES,
        .dimension = sample->dimension,
        .fail_below = options->recall_threshold,
        .dry_run = true,
        .run = *run,
    };
    json_t *groups;
    SERVER_TRY(check_index(&groups, table, &check, error));
    vb_status status = VB_OK;
    if (count_failing(groups) && !options->is_read_only)
        status = mark_what_rows_fail(recall, json_array_get(groups, 0), table, &check, error);
    publish(vb_table_name(table), groups);
    remember(recall, json_pack("{sI sI so}", "timestamp_ms", (json_int_t)time(NULL) * 1000,
                               "queries", (json_int_t)check.query_count, "groups", groups));
    return status;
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
