/* What searches keep in memory, as threads fill it, use it and empty it. */
#include "api/large_support.h"

#include <stdio.h>

#include "api/handle.h"
#include "api/write_support.h"
#include "vector/row_pages.h"

enum {
    SEARCHERS = 3,
    SEARCHES = 36,
    SEARCHES_FOR_A_RENEWAL = 12,
};

static vb_status find_nearest(int64_t *out, vb_table *table, int64_t position, const char *filter,
                              vb_error *error)
{
    const float query[LARGE_DIMENSION] = {(float)position};
    const vb_search_options options = {
        query, 1, LARGE_DIMENSION, .filter.text = filter, .k = 1, .run.threads = 2};
    vb_hits *hits;
    vb_numbers ids;
    VB_TRY(vb_table_search(&hits, table, &options, error));
    vb_status status = vb_hits_numbers(&ids, hits, "id", error);
    if (status == VB_OK)
        *out = *(const int64_t *)ids.values;
    vb_hits_release(hits);
    return status;
}

typedef struct searches {
    vb_table *table;
    vb_cache_budget *budget;
    int64_t found[SEARCHES];
} searches;

static int64_t position_of(size_t search)
{
    return (int64_t)search * 30;
}

static vb_status search_with_a_new_filter(void *context, size_t task, size_t worker,
                                          vb_error *error)
{
    (void)worker;
    searches *self = context;
    char filter[64];
    (void)snprintf(filter, sizeof filter, "id >= %jd AND tag = 't1'", (intmax_t)position_of(task));
    if (task % SEARCHES_FOR_A_RENEWAL == SEARCHES_FOR_A_RENEWAL / 2)
        self->budget->refused = UINT64_MAX / 2;
    return find_nearest(&self->found[task], self->table, position_of(task), filter, error);
}

static void new_filters_and_renewals_change_no_answer_and_leave_no_charge(void **state)
{
    (void)state;
    delete_where(create_large(3), "id % 30 = 1");
    vb_catalog *catalog = open_catalog();
    searches self = {.budget = catalog->budget};
    ASSERT_OK(vb_catalog_load_table(&self.table, catalog, "a.b", &test_error));
    ASSERT_OK(vb_run_tasks(&(vb_run){.threads = SEARCHERS}, "", SEARCHES, search_with_a_new_filter,
                           &self, &test_error));
    for (size_t i = 0; i < SEARCHES; i++)
        assert_int_equal(self.found[i], position_of(i) + 1 + LARGE_TAGS);
    assert_true(self.budget->refused == 0);
    vb_table_close(self.table);
    assert_true((uint64_t)self.budget->left == self.budget->total);
}

static const vb_plan *plan_of(vb_table *table)
{
    const vb_plan *plan;
    ASSERT_OK(vb_table_plan_at(&plan, &test_arena, table, NULL, NULL, &test_error));
    return plan;
}

static void damage_that_a_filter_rules_out_never_fails_a_search(void **state)
{
    (void)state;
    vb_table *table = create_large(1);
    const vb_data_file *data = plan_of(table)->files->data;
    FILE *file = fopen(vb_local_path(data->path), "r+e");
    assert_int_equal(fseek(file, data->split_offsets[data->split_offset_count - 1] + 100, SEEK_SET),
                     0);
    assert_true(fputs("damage", file) >= 0 && fclose(file) == 0);
    int64_t id = 0;
    for (int end = 5; end < 9; end++) {
        const char *filter = vb_arena_format(&test_arena, "id < %d", end);
        ASSERT_OK(find_nearest(&id, table, 100, filter, &test_error));
        assert_int_equal(id, end - 1);
    }
    ASSERT_FAILS(find_nearest(&id, table, 100, "id % 2 = 0", &test_error), VB_CORRUPT, "checksum");
}

static void threads_decode_scattered_pages_whether_or_not_they_are_kept(void **state)
{
    (void)state;
    const vb_plan *plan = plan_of(create_large(2));
    const vb_view_key key = {plan->metadata, plan->snapshot, plan->schema,
                             .dimension = LARGE_DIMENSION};
    vb_neighbour rows[VB_ROWS_AT_A_TIME];
    for (size_t i = 0; i < VB_COUNT(rows); i++)
        rows[i] = (vb_neighbour){.id = vb_row_id(i % 2, (int64_t)i * 90)};
    for (uint64_t bytes = 1 << 10; bytes <= 1 << 30; bytes <<= 10) {
        vb_cache_budget *budget = vb_cache_budget_new(bytes);
        const vb_view *view;
        const vb_column_page *pages[VB_ROWS_AT_A_TIME];
        ASSERT_OK(vb_view_open(&view, &key, plan, budget, NULL, 0, &test_error));
        ASSERT_OK(vb_row_pages(pages, &test_arena, view, VB_VECTORS, rows, VB_COUNT(rows),
                               &(vb_run){.threads = 3}, &test_error));
        for (size_t i = 0; i < VB_COUNT(rows); i++)
            assert_true(*vb_page_vector(pages[i], vb_row_id_row(rows[i].id)) ==
                        (float)(i % 2 * LARGE_FILE_ROWS + i * 90));
        vb_shared_release(view);
        vb_cache_budget_release(budget);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(new_filters_and_renewals_change_no_answer_and_leave_no_charge),
        TEST(damage_that_a_filter_rules_out_never_fails_a_search),
        TEST(threads_decode_scattered_pages_whether_or_not_they_are_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
