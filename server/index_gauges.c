#include "index_gauges.h"

#include <math.h>

#include "recall.h"

#define INDEX_GAUGE(member, metric, text)                                                          \
    {                                                                                              \
        member,                                                                                    \
        {                                                                                          \
            .name = (metric), .help = (text), .kind = VB_GAUGE, .labels = { "table", "column" }    \
        }                                                                                          \
    }

/* Members of an index's status. */
static struct {
    const char *member;
    vb_instrument instrument;
} gauges[] = {
    INDEX_GAUGE("rows", "vecberg_index_table_rows", "Rows in the table's data files."),
    INDEX_GAUGE("covered_rows", "vecberg_index_covered_rows", "Rows that the index serves."),
    INDEX_GAUGE("lag_seconds", "vecberg_index_lag_seconds", "Age of the oldest uncovered file."),
    INDEX_GAUGE("segments", "vecberg_index_segments", "Segments of the index."),
    INDEX_GAUGE("stale_segments", "vecberg_index_stale_segments", "Segments that await a rebuild."),
    INDEX_GAUGE("dead_rows", "vecberg_index_dead_rows", "Indexed rows that are no longer live."),
    INDEX_GAUGE("bytes", "vecberg_index_puffin_bytes", "Bytes of the index's Puffin blobs."),
    INDEX_GAUGE("unreferenced_blobs", "vecberg_index_unreferenced_blobs",
                "Index files of the table that no snapshot reaches."),
    INDEX_GAUGE("unreferenced_bytes", "vecberg_index_unreferenced_bytes", "Bytes of those files."),
};

/* With no `index`, they are withdrawn. */
static void set_gauges(const char *table, const char *column, const json_t *index)
{
    for (size_t i = 0; i < SERVER_COUNT(gauges); i++) {
        const json_t *value = json_object_get(index, gauges[i].member);
        VB_MEASURE(&gauges[i].instrument, json_is_number(value) ? json_number_value(value) : NAN,
                   table, column);
    }
    if (!index)
        server_recall_withdraw(table, column);
}

/* An object with the items of an array, each under its `member`. NULL if memory has run out. */
static json_t *keyed_by(const json_t *items, const char *member)
{
    json_t *keyed = items ? json_object() : NULL;
    for (size_t i = 0; i < json_array_size(items); i++) {
        json_t *item = json_array_get(items, i);
        if (json_object_set(keyed, json_string_value(json_object_get(item, member)), item) != 0) {
            json_decref(keyed);
            return NULL;
        }
    }
    return keyed;
}

/* Sets the gauges of each of the `columns` from `indexes`, which may be NULL. */
static void set_each(const char *table, json_t *columns, const json_t *indexes)
{
    const char *column;
    json_t *unused;
    json_object_foreach(columns, column, unused)
    {
        set_gauges(table, column, json_object_get(indexes, column));
    }
}

vb_status server_gauges_publish(size_t *index_count, json_t *shown, vb_table *table,
                                vb_error *error)
{
    const char *name = vb_table_name(table);
    char *text;
    SERVER_TRY(vb_table_index_status(&text, table, NULL, error));
    json_t *report = server_parse_report(text);
    json_t *indexes = keyed_by(report, "column");
    json_decref(report);
    if (!indexes)
        return SERVER_FAIL_MEMORY(error);
    *index_count = json_object_size(indexes);
    set_each(name, json_object_get(shown, name), indexes);
    set_each(name, indexes, indexes);
    return json_object_set_new(shown, name, indexes) == 0 ? VB_OK : SERVER_FAIL_MEMORY(error);
}

void server_gauges_keep_listed(json_t *shown, const json_t *tables)
{
    json_t *listed = keyed_by(tables, "table");
    const char *name;
    json_t *indexes;
    void *next;
    json_object_foreach_safe(shown, next, name, indexes)
    {
        if (!listed || json_object_get(listed, name))
            continue;
        set_each(name, indexes, NULL);
        json_object_del(shown, name);
    }
    json_decref(listed);
}
