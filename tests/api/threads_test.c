/* Threads that share handles. cmocka's checks are for the main thread, so the others keep errors.
 */
#include "support.h"

#include <pthread.h>

enum {
    READERS = 3,
    APPENDS = 8,
    FIRST_ROWS = 600,
    ROWS_PER_APPEND = 5,
};

typedef struct worker {
    pthread_t thread;
    vb_table *table;
    struct ArrowArrayStream *rows[APPENDS];
    const atomic_bool *stop;
    vb_status status;
    vb_error error;
} worker;

/* Each row's vector is at its id on a line. */
static const char *rows_from(int first, int count)
{
    vb_buffer *text = vb_buffer_new(&test_arena);
    for (int id = first; id < first + count; id++)
        vb_buffer_format(text, "%s[%d, [%d, 0]]", id > first ? ", " : "", id, id);
    return vb_buffer_text(text);
}

static vb_status count_rows(int64_t *out, vb_table *table, int64_t snapshot_id, vb_error *error)
{
    struct ArrowArrayStream stream;
    struct ArrowArray array;
    VB_TRY(vb_table_scan(&stream, table, &(vb_scan_options){.at.snapshot_id = snapshot_id}, error));
    int code = 0;
    for (*out = 0; (code = stream.get_next(&stream, &array)) == 0 && array.release;) {
        *out += array.length;
        array.release(&array);
    }
    vb_status status = code ? vb_stream_error(&stream, code, error) : VB_OK;
    stream.release(&stream);
    return status;
}

/* The row nearest to the far end of the line is the last of the snapshot that answered. */
static vb_status read_once(vb_table *table, vb_error *error)
{
    vb_hits *hits = NULL;
    vb_numbers ids;
    vb_search_options options = {
        .queries = (const float[]){1000, 0}, .query_count = 1, .dimension = 2, .k = 1};
    VB_TRY(vb_table_search(&hits, table, &options, error));
    int64_t snapshot_id = vb_hits_describe(hits)->snapshot_id;
    vb_status status = vb_hits_numbers(&ids, hits, "id", error);
    int64_t last = status == VB_OK ? *(const int64_t *)ids.values : 0;
    vb_hits_release(hits);
    VB_TRY(status);

    int64_t count = 0;
    char *report = NULL;
    VB_TRY(count_rows(&count, table, snapshot_id, error));
    if (last != count - 1 || count % ROWS_PER_APPEND)
        return VB_FAIL(error, VB_CORRUPT, "found row %d among %d", (int)last, (int)count);
    VB_TRY(vb_table_describe(&report, table, error));
    vb_free(report);
    return VB_OK;
}

static void *read_until_stopped(void *argument)
{
    worker *self = argument;
    do
        self->status = read_once(self->table, &self->error);
    while (self->status == VB_OK && !*self->stop);
    return NULL;
}

static void *append_all(void *argument)
{
    worker *self = argument;
    for (size_t i = 0; i < APPENDS && self->status == VB_OK; i++)
        self->status = vb_table_append(NULL, self->table, self->rows[i], NULL, &self->error);
    return NULL;
}

static void join_all(worker *workers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        assert_int_equal(pthread_join(workers[i].thread, NULL), 0);
    for (size_t i = 0; i < count; i++) {
        if (workers[i].status != VB_OK)
            test_error = workers[i].error;
        ASSERT_OK(workers[i].status);
    }
}

static vb_status grow_and_index(vb_table *table, vb_error *error)
{
    for (int i = 0; i < APPENDS; i++) {
        const char *rows = rows_from(FIRST_ROWS + i * ROWS_PER_APPEND, ROWS_PER_APPEND);
        if (i == APPENDS / 2)
            VB_TRY(vb_table_create_index(NULL, table, NULL, error));
        VB_TRY(vb_table_append(NULL, table, arrow_rows(ITEMS, rows), NULL, error));
        VB_TRY(vb_table_refresh(table, error));
    }
    return VB_OK;
}

static void readers_see_whole_snapshots_while_the_handle_writes(void **state)
{
    (void)state;
    vb_table *table = create_items(rows_from(0, FIRST_ROWS));
    atomic_bool stop = false;
    worker readers[READERS];
    for (size_t i = 0; i < READERS; i++) {
        readers[i] = (worker){.table = table, .stop = &stop};
        assert_int_equal(pthread_create(&readers[i].thread, NULL, read_until_stopped, &readers[i]),
                         0);
    }
    vb_status status = grow_and_index(table, &test_error);
    stop = true;
    join_all(readers, READERS);
    ASSERT_OK(status);
}

static void writers_that_share_a_handle_or_a_catalog_lose_nothing(void **state)
{
    (void)state;
    create_items("");
    vb_catalog *catalog = open_catalog();
    vb_table *tables[2];
    worker writers[3];
    for (size_t i = 0; i < VB_COUNT(tables); i++)
        ASSERT_OK(vb_catalog_load_table(&tables[i], catalog, "a.b", &test_error));
    for (size_t i = 0; i < VB_COUNT(writers); i++) {
        writers[i] = (worker){.table = tables[i % VB_COUNT(tables)]};
        for (size_t j = 0; j < APPENDS; j++)
            writers[i].rows[j] = arrow_rows(ITEMS, rows_from(0, ROWS_PER_APPEND));
        assert_int_equal(pthread_create(&writers[i].thread, NULL, append_all, &writers[i]), 0);
    }
    join_all(writers, VB_COUNT(writers));
    for (size_t i = 0; i < VB_COUNT(tables); i++) {
        int64_t count = 0;
        ASSERT_OK(vb_table_refresh(tables[i], &test_error));
        ASSERT_OK(count_rows(&count, tables[i], 0, &test_error));
        assert_int_equal(count, VB_COUNT(writers) * APPENDS * ROWS_PER_APPEND);
        vb_table_close(tables[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(readers_see_whole_snapshots_while_the_handle_writes),
        TEST(writers_that_share_a_handle_or_a_catalog_lose_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
