/* A catalog in the test's folder, and rows and reports in the forms that the public API uses. */
#ifndef TEST_API_SUPPORT_H
#define TEST_API_SUPPORT_H

#include <vecberg/vecberg.h>

#include "base/json.h"
#include "column/arrow.h"
#include "io/local.h"
#include "support/rows.h"

#define ITEMS "id: long, emb: list<float>"
#define NAMES(...)                                                                                 \
    ((vb_names){(const char *[]){__VA_ARGS__}, VB_COUNT(((const char *[]){__VA_ARGS__}))})
#define PAIR(key, value) ((vb_pairs){&(vb_pair){key, value}, 1})

static inline void close_catalog(void *catalog)
{
    vb_catalog_close(catalog);
}

static inline void close_table(void *table)
{
    vb_table_close(table);
}

static inline vb_catalog *new_catalog(void)
{
    const vb_pair properties[] = {
        {"warehouse", test_path("lake")},
        {"uri", vb_arena_format(&test_arena, "sqlite:///%s", test_path("catalog.db"))}};
    vb_catalog *catalog = NULL;
    ASSERT_OK(vb_catalog_open(&catalog,
                              &(vb_catalog_options){.name = "test", .properties = {properties, 2}},
                              &test_error));
    return catalog;
}

/* Closes with the test. */
static inline vb_catalog *open_catalog(void)
{
    vb_catalog *catalog = new_catalog();
    assert_true(vb_arena_defer(&test_arena, close_catalog, catalog));
    return catalog;
}

static inline struct ArrowArrayStream *arrow_rows(const char *schema, const char *rows)
{
    struct ArrowArrayStream *stream = VB_NEW(&test_arena, struct ArrowArrayStream);
    ASSERT_OK(vb_arrow_export_stream(stream, test_stream(test_schema(schema), rows), &test_error));
    return stream;
}

/* Creates a.b, which closes with the test. */
static inline vb_status try_create(vb_table **out, vb_create_options options)
{
    vb_status status = vb_catalog_create_table(out, open_catalog(), "a.b", &options, &test_error);
    assert_true(!options.rows || !options.rows->release);
    assert_true(vb_arena_defer(&test_arena, close_table, *out));
    return status;
}

static inline vb_table *create_items(const char *rows)
{
    vb_table *table = NULL;
    ASSERT_OK(try_create(&table, (vb_create_options){.rows = arrow_rows(ITEMS, rows),
                                                     .vectors = &(vb_vector_column){"emb", 2},
                                                     .vector_count = 1,
                                                     .key = NAMES("id")}));
    return table;
}

static inline int64_t append_items(vb_table *table, const char *rows)
{
    vb_commit_result result;
    ASSERT_OK(vb_table_append(&result, table, arrow_rows(ITEMS, rows), NULL, &test_error));
    return result.snapshot_id;
}

static inline vb_stream *imported(struct ArrowArrayStream *stream)
{
    vb_stream *rows = NULL;
    ASSERT_OK(vb_arrow_import_stream(&rows, stream, &test_error));
    return rows;
}

static inline vb_stream *scan(vb_table *table, const vb_scan_options *options)
{
    struct ArrowArrayStream stream;
    ASSERT_OK(vb_table_scan(&stream, table, options, &test_error));
    return imported(&stream);
}

/* Parses and frees a report. */
static inline json_t *parsed(char *text)
{
    json_t *report = NULL;
    ASSERT_OK(vb_json_parse(&report, &test_arena, vb_bytes_of_text(text), &test_error));
    vb_free(text);
    return report;
}

static inline json_t *describe(vb_table *table)
{
    char *text = NULL;
    ASSERT_OK(vb_table_describe(&text, table, &test_error));
    return parsed(text);
}

/* Compact JSON with single quotes. */
static inline const char *member(const json_t *object, const char *name)
{
    vb_buffer *text = vb_buffer_new(&test_arena);
    assert_non_null(json_object_get(object, name));
    vb_json_write(text, json_object_get(object, name));
    for (size_t i = 0; i < text->size; i++)
        text->data[i] = text->data[i] == '"' ? '\'' : text->data[i];
    return vb_buffer_text(text);
}

static inline vb_status collect_path(void *paths, const vb_file_info *file, vb_error *error)
{
    (void)error;
    json_array_append_new(paths, json_string(file->path));
    return VB_OK;
}

/* The paths of the files in a folder of the test's. */
static inline json_t *files_in(const char *folder)
{
    json_t *paths = vb_json_own(&test_arena, json_array());
    ASSERT_OK(vb_io_list(vb_local_io(), test_path(folder), collect_path, paths, &test_error));
    return paths;
}

#endif
