/* Each call on a table, with too little memory or a full disk at any point. */
#include "api/support.h"
#include "base/pairs.h"
#include "faults/trial.h"

#define COLUMNS ITEMS ", tag: string"
#define FIRST_ROWS "[1, [1, 0], 'a'], [2, [0, 2], 'a'], [3, [3, 3], 'b']"

static vb_catalog *catalog;
static vb_table *table;

static struct ArrowArrayStream *rows_of(const char *text)
{
    struct ArrowArrayStream *rows;
    UNHARMED(rows = arrow_rows(COLUMNS, text));
    return rows;
}

static vb_status create_in(vb_table **out, vb_catalog *parent, const char *format_version)
{
    const vb_create_options options = {.rows = rows_of(FIRST_ROWS),
                                       .vectors = &(vb_vector_column){"emb", 2},
                                       .vector_count = 1,
                                       .key = NAMES("id"),
                                       .partition_by = NAMES("tag"),
                                       .properties = PAIR("format-version", format_version)};
    return vb_catalog_create_table(out, parent, "a.b", &options, &test_error);
}

/* With an index, a delta of it, a tag and a deleted row. */
static void store_table(const char *format_version)
{
    vb_catalog *parent = new_catalog();
    vb_table *made;
    ASSERT_OK(create_in(&made, parent, format_version));
    ASSERT_OK(vb_table_create_index(NULL, made, NULL, &test_error));
    ASSERT_OK(vb_table_create_ref(NULL, made, VB_TAG, "v1", NULL, &test_error));
    ASSERT_OK(vb_table_append(NULL, made, rows_of("[4, [4, 4], 'a']"), NULL, &test_error));
    ASSERT_OK(vb_table_delete(NULL, made, &(vb_filter){.text = "id = 2"}, NULL, &test_error));
    vb_table_close(made);
    vb_catalog_close(parent);
}

static void open_only_catalog(void)
{
    catalog = open_catalog();
}

static void open_table(void)
{
    ASSERT_OK(vb_catalog_load_table(&table, catalog = open_catalog(), "a.b", &test_error));
    assert_true(vb_arena_defer(&test_arena, close_table, table));
}

/* The rows, in an order that does not depend on the files, and whether an index has served. */
static void describe_at(vb_buffer *out, vb_table *reader, const char *ref)
{
    const vb_search_options options = {(const float[]){0, 0}, 1, 2, .selected_fields = NAMES("*"),
                                       .at.ref = ref};
    vb_hits *hits;
    struct ArrowArrayStream rows;
    if (vb_table_search(&hits, reader, &options, &test_error) != VB_OK) {
        vb_buffer_format(out, "status %d; ", test_error.status);
        return;
    }
    ASSERT_OK(vb_hits_export(&rows, hits, &test_error));
    vb_buffer_format(out, "%s by %s; ", test_render_stream(imported(&rows)),
                     vb_hits_describe(hits)->index_version ? "index" : "scan");
    vb_hits_release(hits);
}

static const char *read_table(void)
{
    vb_table *reader;
    vb_status status = vb_catalog_load_table(&reader, open_catalog(), "a.b", &test_error);
    if (status == VB_NO_SUCH_TABLE)
        return "no table";
    ASSERT_OK(status);
    vb_buffer *text = vb_buffer_new(&test_arena);
    describe_at(text, reader, NULL);
    describe_at(text, reader, "v1");
    vb_table_close(reader);
    return vb_buffer_text(text);
}

static void try_on_table(const char *format_version, vb_status (*call)(void))
{
    store_table(format_version);
    trial_run((trial){open_table, call, .read_back = read_table});
}

#define TRIAL(name, format_version, call)                                                          \
    static void name(void **state)                                                                 \
    {                                                                                              \
        (void)state;                                                                               \
        try_on_table(format_version, call);                                                        \
    }

static vb_status create(void)
{
    vb_table *made;
    VB_TRY(create_in(&made, catalog, "2"));
    vb_table_close(made);
    return VB_OK;
}

static void a_table_is_created_whole_or_not_at_all(void **state)
{
    (void)state;
    trial_run((trial){open_only_catalog, create, .read_back = read_table});
}

static vb_status build_index(void)
{
    return vb_table_create_index(NULL, table, NULL, &test_error);
}

static void an_index_is_built_whole_or_not_at_all(void **state)
{
    (void)state;
    vb_catalog *parent = new_catalog();
    ASSERT_OK(create_in(&table, parent, "2"));
    vb_table_close(table);
    vb_catalog_close(parent);
    trial_run((trial){open_table, build_index, .read_back = read_table});
}

static vb_status scan_filtered(vb_table *reader)
{
    struct ArrowArrayStream rows;
    VB_TRY(vb_table_scan(
        &rows, reader, &(vb_scan_options){.row_filter.text = "id * 2 IN (2, 4) AND tag LIKE 'a%'"},
        &test_error));
    return trial_answer_rows(&rows);
}

static vb_status load_and_scan(void)
{
    const char *warehouse;
    const char *uri;
    UNHARMED(warehouse = test_path("lake"),
             uri = vb_arena_format(&test_arena, "sqlite:///%s", test_path("catalog.db")));
    const vb_catalog_options options = {
        "test", .properties = VB_PAIRS({"warehouse", warehouse}, {"uri", uri})};
    vb_catalog *parent;
    VB_TRY(vb_catalog_open(&parent, &options, &test_error));
    vb_table *reader;
    vb_status status = vb_catalog_load_table(&reader, parent, "a.b", &test_error);
    if (status == VB_OK)
        status = scan_filtered(reader);
    vb_table_close(reader);
    vb_catalog_close(parent);
    return status;
}

static vb_status search(void)
{
    for (int round = 0; round < 2; round++) {
        const vb_search_options options = {(const float[]){0, 0, 4, 4},
                                           2,
                                           2,
                                           .filter.text = round ? "id > 1" : NULL,
                                           .exact = round,
                                           .explain = true};
        vb_hits *hits;
        struct ArrowArrayStream rows;
        VB_TRY(vb_table_search(&hits, table, &options, &test_error));
        trial_answer(vb_hits_describe(hits)->mode);
        vb_status status = vb_hits_export(&rows, hits, &test_error);
        vb_hits_release(hits);
        VB_TRY(status);
        VB_TRY(trial_answer_rows(&rows));
    }
    return VB_OK;
}

static vb_status report(void)
{
    char *json;
    VB_TRY(trial_answer_report(vb_table_describe(&json, table, &test_error), &json));
    VB_TRY(trial_answer_report(vb_table_history(&json, table, &test_error), &json));
    VB_TRY(trial_answer_report(vb_table_refs(&json, table, &test_error), &json));
    return trial_answer_report(vb_table_index_status(&json, table, NULL, &test_error), &json);
}

static vb_status append(void)
{
    const vb_write_options options = {.idempotency_key = "once"};
    return vb_table_append(NULL, table, rows_of("[5, [5, 5], 'c']"), &options, &test_error);
}

static vb_status upsert(void)
{
    return vb_table_upsert(NULL, table, rows_of("[1, [6, 6], 'a'], [7, [7, 7], 'a']"),
                           (vb_names){0}, NULL, &test_error);
}

static vb_status update(void)
{
    const vb_update change = {.filter.text = "id = 3", .set = "id = id + 10"};
    return vb_table_update(NULL, table, &change, NULL, &test_error);
}

static vb_status delete_rows(void)
{
    return vb_table_delete(NULL, table, &(vb_filter){.text = "id = 1"}, NULL, &test_error);
}

static vb_status alter(void)
{
    const vb_alter_options options = {.add_columns = PAIR("note", "list<string>"),
                                      .add_partitions = NAMES("bucket(4, id)")};
    return vb_table_alter(table, &options, &test_error);
}

/* These three change no row. They may take several commits, and so stop between two. */
static vb_status done(vb_status status, char *const *json)
{
    VB_TRY(status);
    vb_free(*json);
    trial_answer("done");
    return VB_OK;
}

static vb_status optimize(void)
{
    char *json;
    const vb_optimize_options options = {.purge_deleted = true};
    return done(vb_table_optimize(&json, table, &options, &test_error), &json);
}

static vb_status expire(void)
{
    char *json;
    const vb_expire_options options = {.older_than = "0ms", .retain_last = 1};
    return done(vb_table_expire(&json, table, &options, &test_error), &json);
}

static vb_status remove_orphans(void)
{
    char *json;
    const vb_orphans_options options = {.older_than = "0ms", .remove = true, .force = true};
    return done(vb_table_orphans(&json, table, &options, &test_error), &json);
}

#define UPKEEP_TRIAL(name, call)                                                                   \
    static void name(void **state)                                                                 \
    {                                                                                              \
        (void)state;                                                                               \
        store_table("2");                                                                          \
        trial_run((trial){open_table, call, read_table, .may_leave_files = true});                 \
    }

TRIAL(a_scan_gives_the_right_rows_or_an_error, "2", load_and_scan)
TRIAL(a_search_gives_the_right_rows_or_an_error, "3", search)
TRIAL(a_report_is_whole_or_an_error, "2", report)
TRIAL(an_append_lands_whole_or_not_at_all, "2", append)
TRIAL(an_upsert_lands_whole_or_not_at_all, "2", upsert)
TRIAL(an_update_lands_whole_or_not_at_all, "3", update)
TRIAL(a_delete_lands_whole_or_not_at_all, "3", delete_rows)
TRIAL(an_alteration_lands_whole_or_not_at_all, "2", alter)
UPKEEP_TRIAL(optimizing_loses_no_row_and_no_index, optimize)
UPKEEP_TRIAL(expiry_loses_no_row_and_no_index, expire)
UPKEEP_TRIAL(removing_orphans_loses_no_row_and_no_index, remove_orphans)

int main(int count, char **arguments)
{
    const struct CMUnitTest tests[] = {
        /* These delete files, so they come first, while every place is new. */
        TEST(expiry_loses_no_row_and_no_index),
        TEST(removing_orphans_loses_no_row_and_no_index),
        TEST(a_table_is_created_whole_or_not_at_all),
        TEST(an_index_is_built_whole_or_not_at_all),
        TEST(a_scan_gives_the_right_rows_or_an_error),
        TEST(a_search_gives_the_right_rows_or_an_error),
        TEST(a_report_is_whole_or_an_error),
        TEST(an_append_lands_whole_or_not_at_all),
        TEST(an_upsert_lands_whole_or_not_at_all),
        TEST(an_update_lands_whole_or_not_at_all),
        TEST(a_delete_lands_whole_or_not_at_all),
        TEST(an_alteration_lands_whole_or_not_at_all),
        TEST(optimizing_loses_no_row_and_no_index),
    };
    cmocka_set_test_filter(count > 1 ? arguments[1] : NULL);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
