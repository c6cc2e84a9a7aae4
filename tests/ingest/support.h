/* Files with given contents, read as the library's callers read them. */
#ifndef TEST_INGEST_SUPPORT_H
#define TEST_INGEST_SUPPORT_H

#include "column/arrow.h"
#include "ingest/files.h"
#include "io/local.h"
#include "support/rows.h"

static inline const char *store_bytes(const char *name, vb_bytes contents)
{
    const char *path = test_path(name);
    ASSERT_OK(vb_io_remove(vb_local_io(), path, &test_error));
    ASSERT_OK(vb_io_store(vb_local_io(), path, contents, &test_error));
    return path;
}

static inline const char *store(const char *name, const char *text)
{
    return store_bytes(name, vb_bytes_of_text(text));
}

/* `table` is a schema as test_schema takes it, or NULL. */
static inline vb_status open_files(vb_stream **out, vb_input_options options, const char *table)
{
    struct ArrowSchema schema = {0};
    if (table)
        ASSERT_OK(vb_arrow_export_schema(&schema, test_schema(table), &test_error));
    options.schema = table ? &schema : NULL;
    vb_status status =
        vb_files_open(out, &options, &(vb_field){"", .kind = VB_KIND_STRUCT}, &test_error);
    if (table)
        schema.release(&schema);
    return status;
}

static inline vb_stream *rows_of(const char *path, const char *table)
{
    vb_stream *rows = NULL;
    ASSERT_OK(open_files(&rows, (vb_input_options){.paths = {&path, 1}}, table));
    return rows;
}

/* The status of opening the file and reading it to its end. */
static inline vb_status read_all(const char *path, const char *table)
{
    vb_stream *rows = NULL;
    VB_TRY(open_files(&rows, (vb_input_options){.paths = {&path, 1}}, table));
    return test_drain(rows);
}

static inline const char *schema_of(const char *path)
{
    vb_stream *rows = rows_of(path, NULL);
    const char *schema = test_render_schema(rows->schema);
    ASSERT_OK(test_drain(rows));
    return schema;
}

/* Reads every start of `contents`, and it with each byte changed. Returns how many are refused. */
static inline size_t count_refused_damage(const char *name, vb_bytes contents)
{
    static const char replacements[] = "\"\n,[{\\\xff";
    size_t refused = 0;
    for (size_t i = 0; i < 2 * contents.size; i++) {
        uint8_t *copy = vb_arena_copy(&test_arena, contents.data, contents.size);
        if (i >= contents.size)
            copy[i - contents.size] = (uint8_t)replacements[i % sizeof replacements];
        FILE *file = fopen(test_path(name), "we");
        assert_int_equal(fwrite(copy, 1, VB_MIN(i, contents.size), file), VB_MIN(i, contents.size));
        assert_int_equal(fclose(file), 0);
        if (read_all(test_path(name), NULL) == VB_OK)
            continue;
        assert_non_null(strstr(test_error.message, name));
        refused++;
    }
    return refused;
}

#endif
