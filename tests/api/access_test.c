#include "support.h"

#include <stdlib.h>

#define ASSERT_DENIED(call) ASSERT_FAILS(call, VB_DENIED, "all rows and columns")

static vb_table *restricted(vb_table *table, vb_restriction restriction)
{
    vb_table *handle = NULL;
    ASSERT_OK(vb_table_restrict(&handle, table, &restriction, &test_error));
    assert_true(vb_arena_defer(&test_arena, close_table, handle));
    return handle;
}

static void every_call_that_cannot_be_made_safe_is_denied(void **state)
{
    (void)state;
    vb_table *whole = create_items("[1, [0, 1]], [2, [1, 0]]");
    vb_table *table = restricted(whole, (vb_restriction){.row_filter.text = "id = 1"});
    vb_error *error = &test_error;
    char *json;
    int64_t id;
    vb_table *again;
    vb_transaction *transaction;
    struct ArrowArrayStream rows;
    ASSERT_DENIED(vb_table_restrict(&again, table, &(vb_restriction){0}, error));
    ASSERT_DENIED(vb_transaction_begin(&transaction, table, NULL, error));
    ASSERT_DENIED(vb_table_append(NULL, table, arrow_rows(ITEMS, "[1, null]"),
                                  &(vb_write_options){.evolve_schema = true}, error));
    ASSERT_DENIED(vb_table_join(&rows, NULL, table, NULL, error));
    ASSERT_DENIED(vb_table_join(&rows, NULL, whole, &(vb_join_options){.other = table}, error));
    ASSERT_DENIED(vb_table_alter(table, NULL, error));
    ASSERT_DENIED(vb_table_create_ref(&id, table, VB_TAG, "t", NULL, error));
    ASSERT_DENIED(vb_table_remove_ref(table, VB_TAG, "t", error));
    ASSERT_DENIED(vb_table_refs(&json, table, error));
    ASSERT_DENIED(vb_table_rollback(&id, table, NULL, error));
    ASSERT_DENIED(vb_table_create_index(NULL, table, NULL, error));
    ASSERT_DENIED(vb_table_drop_index(table, NULL, error));
    ASSERT_DENIED(vb_table_index_status(&json, table, NULL, error));
    ASSERT_DENIED(vb_table_check_index(&json, table, NULL, error));
    ASSERT_DENIED(vb_table_optimize(&json, table, NULL, error));
    ASSERT_DENIED(vb_table_plan_job(&json, table, &(vb_job_options){0}, error));
    ASSERT_DENIED(vb_table_run_task(&json, table, "{}", "{}", NULL, error));
    ASSERT_DENIED(vb_table_commit_job(NULL, table, "{}", (vb_names){0}, NULL, error));
    ASSERT_DENIED(vb_table_expire(&json, table, NULL, error));
    ASSERT_DENIED(vb_table_orphans(&json, table, NULL, error));
}

static void a_restricted_handle_borrows_nothing(void **state)
{
    (void)state;
    create_items("[1, null], [2, null], [3, null]");
    vb_table *whole = NULL;
    ASSERT_OK(vb_catalog_load_table(&whole, open_catalog(), "a.b", &test_error));
    char text[] = "id IN :ids", digit[] = "3", column[] = "id";
    vb_param ids[] = {{.type = VB_PARAM_INTEGER, .integer = 1},
                      {.type = VB_PARAM_DECIMAL, .data = digit, .size = 1}};
    const vb_param list = {"ids", VB_PARAM_LIST, .items = ids, .size = 2};
    vb_table *table =
        restricted(whole, (vb_restriction){{text, {&list, 1}}, .columns = NAMES(column)});
    vb_table_close(whole);
    text[0] = column[0] = digit[0] = '2';
    ids[0].integer = 2;
    assert_string_equal(test_render_stream(scan(table, NULL)), "[1], [3]");
}

static void a_hidden_vector_column_cannot_be_searched(void **state)
{
    (void)state;
    vb_table *table =
        restricted(create_items("[1, [0, 1]]"), (vb_restriction){.columns = NAMES("id")});
    vb_hits *hits;
    vb_search_options options = {.queries = (float[]){0, 1}, .query_count = 1, .dimension = 2};
    ASSERT_FAILS(vb_table_search(&hits, table, &options, &test_error), VB_INVALID_INPUT, "");
    assert_null(strstr(test_error.message, "emb"));
    options.column = "emb";
    ASSERT_FAILS(vb_table_search(&hits, table, &options, &test_error), VB_INVALID_INPUT, "emb");
}

static void allowing_only_unknown_columns_allows_nothing(void **state)
{
    (void)state;
    vb_table *table =
        restricted(create_items("[1, null]"), (vb_restriction){.columns = NAMES("ID")});
    struct ArrowArrayStream rows;
    ASSERT_FAILS(vb_table_scan(&rows, table, NULL, &test_error), VB_DENIED, "none of the allowed");
}

static void vectors_that_are_cut_short_are_refused(void **state)
{
    (void)state;
    static const char text[] = "[[1,-2.5e0], \"AACAPwAAIM\\u0041=\"]";
    vb_matrix matrix;
    for (size_t size = 1; size < strlen(text); size++) {
        char *cut = malloc(size); /* so that reading past it is seen */
        assert_non_null(cut);
        memcpy(cut, text, size);
        vb_status status = vb_parse_vectors(&matrix, cut, size, &test_error);
        free(cut);
        assert_int_equal(status, VB_INVALID_INPUT);
    }
    ASSERT_OK(vb_parse_vectors(&matrix, text, strlen(text), &test_error));
    assert_true(matrix.rows == 2 && matrix.dimension == 2 && !matrix.flat);
    assert_memory_equal(matrix.values, ((float[]){1, -2.5F, 1, -2.5F}), 4 * sizeof(float));
    vb_free(matrix.values);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(every_call_that_cannot_be_made_safe_is_denied),
        TEST(a_restricted_handle_borrows_nothing),
        TEST(a_hidden_vector_column_cannot_be_searched),
        TEST(allowing_only_unknown_columns_allows_nothing),
        TEST(vectors_that_are_cut_short_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
