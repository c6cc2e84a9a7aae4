#include <vecberg/files.h>

#include <strings.h>

#include "api/columns.h"
#include "column/arrow.h"
#include "ingest/files.h"
#include "ingest/json_vectors.h"
#include "ingest/vectors.h"
#include "text/save.h"
#include "text/write.h"

/* The columns that the options name, with the types that a new table would give them. */
static vb_status name_new_columns(vb_field *out, vb_arena *arena, const vb_input_options *options,
                                  vb_error *error)
{
    const vb_pairs types = options->types;
    const size_t vector_count = options->vector_columns.count;
    vb_field named = {"", VB_NO_FIELD_ID, .kind = VB_KIND_STRUCT,
                      .children = VB_NEW_ARRAY(arena, vb_field, types.count + vector_count)};
    vb_vector_column *vectors = VB_NEW_ARRAY(arena, vb_vector_column, vector_count);
    VB_TRY_ALLOC(named.children && vectors, error);
    for (size_t i = 0; i < vector_count; i++)
        vectors[i].name = options->vector_columns.items[i];
    for (size_t i = 0; i < types.count + vector_count; i++) {
        const char *name = i < types.count ? types.items[i].key : vectors[i - types.count].name;
        if (name && !vb_field_child(&named, vb_bytes_of_text(name)))
            named.children[named.child_count++] = (vb_field){name, .id = VB_NO_FIELD_ID};
    }
    const vb_create_options create = {
        .types = types, .vectors = vectors, .vector_count = vector_count};
    return vb_columns_for_table(out, arena, &named, &create, INT64_MAX, error);
}

vb_status vb_read_files(struct ArrowArrayStream *out, const vb_input_options *options,
                        vb_error *error)
{
    vb_arena arena = {0};
    vb_field new_columns;
    vb_stream *rows = NULL;
    vb_status status = name_new_columns(&new_columns, &arena, options, error);
    if (status == VB_OK)
        status = vb_files_open(&rows, options, &new_columns, error);
    vb_arena_release(&arena);
    return status == VB_OK ? vb_arrow_export_stream(out, rows, error) : status;
}

vb_status vb_read_vectors(vb_matrix *out, const char *path, vb_error *error)
{
    return vb_vectors_read_file(out, path, error);
}

vb_status vb_parse_vectors(vb_matrix *out, const char *json, size_t size, vb_error *error)
{
    return vb_json_vectors_parse(out, vb_bytes_of(json, size), error);
}

vb_status vb_parse_rows(struct ArrowArrayStream *out, const char *json, size_t size,
                        const struct ArrowSchema *schema, vb_error *error)
{
    vb_stream *rows = NULL;
    VB_TRY(vb_files_open_json(&rows, vb_bytes_of(json, size), schema, error));
    return vb_arrow_export_stream(out, rows, error);
}

vb_status vb_format_of_path(vb_format *out, const char *path, vb_error *error)
{
    static const struct {
        const char *extension;
        vb_format format;
    } formats[] = {
        {".parquet", VB_FORMAT_PARQUET}, {".csv", VB_FORMAT_CSV},      {".json", VB_FORMAT_JSON},
        {".jsonl", VB_FORMAT_JSONL},     {".ndjson", VB_FORMAT_JSONL}, {".txt", VB_FORMAT_TABLE},
    };
    const char *extension = strrchr(path, '.');
    for (size_t i = 0; extension && i < VB_COUNT(formats); i++) {
        *out = formats[i].format;
        if (strcasecmp(extension, formats[i].extension) == 0)
            return VB_OK;
    }
    return VB_FAIL(error, VB_INVALID_INPUT,
                   "%s names no format; end it with .parquet, .csv, .json, .jsonl or .txt", path);
}

vb_status vb_write_rows(FILE *out, struct ArrowArrayStream *rows, vb_format format, vb_error *error)
{
    return vb_write_rows_under(out, rows, format, NULL, error);
}

vb_status vb_write_rows_under(FILE *out, struct ArrowArrayStream *rows, vb_format format,
                              const vb_run *run, vb_error *error)
{
    vb_stream *stream = NULL;
    VB_TRY(vb_arrow_import_stream(&stream, rows, error));
    vb_status status = vb_save_to_stream(out, stream, format, run, error);
    vb_stream_close(stream);
    return status;
}

vb_status vb_save_rows(const char *path, struct ArrowArrayStream *rows, vb_format format,
                       const vb_run *run, vb_error *error)
{
    vb_stream *stream = NULL;
    VB_TRY(vb_arrow_import_stream(&stream, rows, error));
    vb_status status = vb_save_to_path(path, stream, format, run, error);
    vb_stream_close(stream);
    return status;
}

vb_status vb_write_report(FILE *out, const char *json, vb_names members, vb_format format,
                          vb_error *error)
{
    return vb_text_write_report(out, json, members, format, error);
}
