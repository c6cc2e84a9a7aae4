#include "fuzz/lake.h"

#include "api/handle.h"
#include "api/support.h"
#include "base/pairs.h"

#define COLUMNS ITEMS ", s: string, price: decimal(9, 2), m: map<string, date>"

static void fill(vb_table *table)
{
    ASSERT_OK(vb_table_create_index(NULL, table, NULL, &test_error));
    ASSERT_OK(vb_table_create_ref(NULL, table, VB_TAG, "v1", NULL, &test_error));
    ASSERT_OK(vb_table_delete(NULL, table, &(vb_filter){.text = "id = 2"}, NULL, &test_error));
}

fuzz_lake fuzz_lake_new(const char *format_version)
{
    fuzz_lake lake = {.store = memory_io_new()};
    const char *uri =
        vb_arena_format(&test_arena, "sqlite:///%s/%s", test_folder(), format_version);
    const vb_catalog_options options = {"fuzz",
                                        .properties = VB_PAIRS({"warehouse", "/w"}, {"uri", uri})};
    ASSERT_OK(vb_catalog_open(&lake.catalog, &options, &test_error));
    assert_true(vb_arena_defer(&test_arena, close_catalog, lake.catalog));
    lake.catalog->iceberg->io = &lake.store->io;

    const vb_create_options create = {
        .rows = arrow_rows(COLUMNS, "[1, [1, 0], 'ab', '1.50', [['k', '2026-12-22']]], "
                                    "[2, [0, 1], 'ac', null, null], [3, [1, 1], 'ad', '2.00', []]"),
        .vectors = &(vb_vector_column){"emb", 2},
        .vector_count = 1,
        .key = NAMES("id"),
        .partition_by = NAMES("truncate(1, s)"),
        .properties = VB_PAIRS({"format-version", format_version},
                               {"write.parquet.compression-codec", "uncompressed"}),
    };
    vb_table *table;
    ASSERT_OK(vb_catalog_create_table(&table, lake.catalog, "a.b", &create, &test_error));
    fill(table);
    lake.metadata_file = vb_arena_strdup(&test_arena, table->metadata->file);
    vb_table_close(table);
    lake.store->is_read_only = true;
    return lake;
}
