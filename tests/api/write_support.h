/* Short forms of the writes, on tables of ITEMS. */
#ifndef TEST_API_WRITE_SUPPORT_H
#define TEST_API_WRITE_SUPPORT_H

#include "api/compact.h"
#include "api/support.h"

#define WHERE(sql) (&(vb_filter){.text = (sql)})

static inline vb_table *load_named(vb_catalog *catalog, const char *name)
{
    vb_table *table = NULL;
    ASSERT_OK(vb_catalog_load_table(&table, catalog, name, &test_error));
    assert_true(vb_arena_defer(&test_arena, close_table, table));
    return table;
}

static inline void delete_where(vb_table *table, const char *filter)
{
    ASSERT_OK(vb_table_delete(NULL, table, WHERE(filter), NULL, &test_error));
}

/* The ids, which are below 64, in order. None may come twice. */
static inline const char *ids_of(vb_table *table)
{
    vb_stream *rows = scan(table, &(vb_scan_options){.selected_fields = NAMES("id")});
    assert_true(vb_stream_give(&test_arena, rows));
    uint64_t seen = 0;
    for (vb_batch *batch;;) {
        ASSERT_OK(rows->next(&batch, rows, &test_error));
        if (!batch)
            break;
        for (size_t i = 0; i < batch->rows.length; i++) {
            const uint64_t bit = UINT64_C(1) << vb_column_value(batch->rows.children, i).integer;
            assert_false(seen & bit);
            seen |= bit;
        }
        vb_batch_release(batch);
    }
    vb_buffer *text = vb_buffer_new(&test_arena);
    for (; seen; seen &= seen - 1)
        vb_buffer_format(text, "%s%d", text->size ? " " : "", __builtin_ctzll(seen));
    return vb_buffer_text(text);
}

static inline json_t *compact(vb_table *table, vb_compact_request request)
{
    json_t *report = NULL;
    ASSERT_OK(vb_compact(&report, table, &request, &test_error));
    return vb_json_own(&test_arena, report);
}

#endif
