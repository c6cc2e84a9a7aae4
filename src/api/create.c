/* Creating a table, with its first rows or not at all. */
#include "api/columns.h"
#include "api/handle.h"
#include "api/settings.h"
#include "column/arrow.h"
#include "vector/definition.h"

/* The first rows. Their first batch can be seen before they are read. */
typedef struct first_rows {
    vb_stream stream;
    vb_stream *source;
    vb_batch *ahead; /* taken from the source and not yet given out */
    bool ended;
} first_rows;

static vb_status look_ahead(first_rows *self, vb_error *error)
{
    while (!self->ended && (!self->ahead || self->ahead->rows.length == 0)) {
        vb_batch_release(self->ahead);
        self->ahead = NULL;
        VB_TRY(self->source->next(&self->ahead, self->source, error));
        self->ended = !self->ahead;
    }
    return VB_OK;
}

static vb_status next_first(vb_batch **out, vb_stream *stream, vb_error *error)
{
    first_rows *self = (first_rows *)stream;
    vb_status status = look_ahead(self, error);
    *out = self->ahead;
    self->ahead = NULL;
    return status;
}

static void locate_first(char *out, size_t size, const vb_stream *stream, size_t row)
{
    const vb_stream *source = ((const first_rows *)stream)->source;
    source->locate(out, size, source, row);
}

/* May be called again. */
static void close_first(vb_stream *stream)
{
    first_rows *self = (first_rows *)stream;
    vb_batch_release(self->ahead);
    vb_stream_close(self->source);
    *self = (first_rows){0};
}

static vb_status take_rows(first_rows *out, struct ArrowArrayStream *rows, vb_error *error)
{
    VB_TRY(vb_arrow_import_stream(&out->source, rows, error));
    out->stream = (vb_stream){out->source->schema, next_first, close_first,
                              out->source->locate ? locate_first : NULL};
    return VB_OK;
}

/* 0 if the first batch has no vector in that column. */
static vb_status first_dimension(size_t *out, first_rows *rows, const char *name, vb_error *error)
{
    *out = 0;
    const vb_field *schema = rows->stream.schema;
    const vb_field *field = vb_field_child(schema, vb_bytes_of_text(name));
    if (!field || field->kind != VB_KIND_LIST)
        return VB_OK;
    VB_TRY(look_ahead(rows, error));
    if (!rows->ahead)
        return VB_OK;
    const vb_column *vectors = &rows->ahead->rows.children[field - schema->children];
    for (size_t row = 0; row < vectors->length && *out == 0; row++)
        *out = (size_t)(vectors->offsets[row + 1] - vectors->offsets[row]);
    return VB_OK;
}

static vb_status find_dimension(size_t *out, const vb_vector_column *vector, const vb_field *column,
                                first_rows *rows, vb_error *error)
{
    if (vector->dimension && column->length && vector->dimension != column->length)
        return VB_FAIL(error, VB_INVALID_INPUT, "\"%s\" holds lists of %d values, not of %d",
                       column->name, column->length, vector->dimension);
    int32_t stated = vector->dimension ? vector->dimension : column->length;
    *out = (size_t)stated;
    if (stated == 0 && rows->source)
        VB_TRY(first_dimension(out, rows, column->name, error));
    if (*out == 0)
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "give the dimension of \"%s\", as there is no vector in the first rows to "
                       "take it from",
                       column->name);
    if (*out > VB_MAX_DIMENSION)
        return VB_FAIL(error, VB_INVALID_INPUT, "the dimension of \"%s\" must be from 1 to %d",
                       column->name, VB_MAX_DIMENSION);
    return VB_OK;
}

static vb_status declare_vector(vb_properties *properties, vb_arena *arena,
                                const vb_vector_column *vector, const vb_field *columns,
                                const vb_schema *schema, first_rows *rows, vb_error *error)
{
    const vb_field *column = vb_field_child(columns, vb_bytes_of_text(vector->name));
    if (!column)
        return VB_FAIL(error, VB_UNSUPPORTED,
                       "\"%s\" is inside a struct, but a vector column must be at the top level",
                       vector->name);
    vb_vector_definition definition = {.field = &schema->root.children[column - columns->children]};
    VB_TRY(find_dimension(&definition.dimension, vector, column, rows, error));
    return vb_vector_definition_write(properties, arena, &definition, error);
}

static vb_status choose_columns(vb_field *out, vb_arena *arena, const vb_create_options *options,
                                const vb_properties *properties, const first_rows *rows,
                                vb_error *error)
{
    vb_field given;
    if (options->schema)
        VB_TRY(vb_arrow_import_schema(&given, arena, options->schema, error));
    else if (rows->source)
        given = *rows->stream.schema;
    else
        return VB_FAIL(error, VB_INVALID_INPUT, "a new table needs a schema or rows");
    int64_t version = 0;
    VB_TRY(vb_properties_integer(&version, properties, "format-version", 2, error));
    return vb_columns_for_table(out, arena, &given, options, version, error);
}

static vb_status create_empty(vb_iceberg_table **out, vb_arena *arena, vb_catalog *catalog,
                              const char *name, const vb_create_options *options, first_rows *rows,
                              vb_error *error)
{
    vb_properties properties = {0};
    vb_field columns;
    vb_schema schema;
    vb_partition_spec spec;
    VB_TRY(vb_settings_read_for_table(&properties, arena, options->properties, error));
    VB_TRY(choose_columns(&columns, arena, options, &properties, rows, error));
    VB_TRY(vb_schema_new(&schema, arena, &columns, options->key.items, options->key.count, error));
    VB_TRY(vb_partition_spec_new(&spec, arena, options->partition_by.items,
                                 options->partition_by.count, &schema, error));
    for (size_t i = 0; i < options->vector_count; i++)
        VB_TRY(declare_vector(&properties, arena, &options->vectors[i], &columns, &schema, rows,
                              error));
    vb_table_definition definition = {.schema = &schema, .spec = &spec, .properties = &properties};
    if (rows->source)
        return vb_iceberg_table_stage(out, catalog->iceberg, name, &definition, error);
    return vb_iceberg_table_create(out, catalog->iceberg, name, &definition, error);
}

/* Undoes a creation, as far as it can. In a catalog that cannot stage tables, others may have
 * written to this one already, and then it stays. */
static void withdraw(vb_iceberg_table *table, const vb_metadata *first)
{
    vb_error ignored;
    const bool is_gone =
        table->is_staged ||
        (vb_iceberg_table_refresh(table, &ignored) == VB_OK &&
         strcmp(table->metadata->file, first->file) == 0 &&
         vb_iceberg_catalog_drop(table->catalog, table->name.full, &ignored) == VB_OK);
    if (is_gone && *first->file)
        (void)vb_io_remove(table->io, first->file, &ignored);
}

/* For a staged table that had no rows to commit. */
static vb_status enter_empty(vb_table *table, vb_error *error)
{
    json_t *no_updates = json_array();
    VB_TRY_ALLOC(no_updates, error);
    vb_table_begin_write(table);
    vb_status status = vb_iceberg_table_swap(table->iceberg, no_updates, error);
    vb_table_end_write(table);
    json_decref(no_updates);
    return status;
}

static vb_status load_rows(vb_table *table, first_rows *rows, const vb_run *run, vb_error *error)
{
    const vb_metadata *first = vb_metadata_retain(table->metadata);
    struct ArrowArrayStream stream;
    vb_status status = vb_arrow_export_stream(&stream, &rows->stream, error);
    if (status == VB_OK)
        status = vb_table_append(NULL, table, &stream, &(vb_write_options){.run = *run}, error);
    if (status == VB_OK && table->iceberg->is_staged)
        status = enter_empty(table, error);
    if (status != VB_OK && status != VB_COMMIT_UNKNOWN)
        withdraw(table->iceberg, first);
    vb_metadata_release(first);
    return status;
}

static vb_status create(vb_table **out, vb_arena *arena, vb_catalog *catalog, const char *name,
                        const vb_create_options *options, first_rows *rows, vb_error *error)
{
    vb_iceberg_table *iceberg = NULL;
    if (options->rows)
        VB_TRY(take_rows(rows, options->rows, error));
    VB_TRY(create_empty(&iceberg, arena, catalog, name, options, rows, error));
    if ((*out = vb_table_new(catalog, iceberg)))
        return options->rows ? load_rows(*out, rows, &options->run, error) : VB_OK;
    const vb_metadata *first = vb_metadata_retain(iceberg->metadata);
    withdraw(iceberg, first);
    vb_metadata_release(first);
    vb_iceberg_table_close(iceberg);
    return VB_FAIL_MEMORY(error);
}

vb_status vb_catalog_create_table(vb_table **out, vb_catalog *catalog, const char *name,
                                  const vb_create_options *options, vb_error *error)
{
    vb_arena arena = {0};
    first_rows rows = {0};
    vb_table *table = NULL;
    vb_status status = create(&table, &arena, catalog, name,
                              options ? options : &(vb_create_options){0}, &rows, error);
    close_first(&rows.stream);
    vb_arena_release(&arena);
    if (status != VB_OK)
        vb_table_close(table);
    *out = status == VB_OK ? table : NULL;
    return status;
}
