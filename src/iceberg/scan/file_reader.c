#include "iceberg/scan/file_reader.h"

#include "column/builder.h"
#include "iceberg/scan/avro_rows.h"
#include "iceberg/scan/fill.h"
#include "iceberg/scan/metadata_columns.h"
#include "iceberg/spec/name_mapping.h"

vb_status vb_data_file_open(vb_file **out, vb_arena *arena, vb_io *io, const vb_data_file *data,
                            vb_error *error)
{
    if (data->key_metadata.size)
        return VB_FAIL(error, VB_UNSUPPORTED, "%s: encryption is not supported", data->path);
    if (data->format == VB_FILE_ORC ||
        (data->format == VB_FILE_PUFFIN && data->content != VB_CONTENT_POSITION_DELETES))
        return VB_FAIL(error, VB_UNSUPPORTED,
                       "%s: %s files are not supported; rewrite them as Parquet", data->path,
                       vb_file_format_name(data->format));
    VB_TRY(vb_io_open_sized(out, io, data->path, (uint64_t)data->size, error));
    VB_TRY_ALLOC(vb_file_give(arena, *out), error);
    if ((*out)->size != (uint64_t)data->size)
        return VB_FAIL(error, VB_CORRUPT, "%s: it has %ju bytes, but its manifest says %jd",
                       data->path, (uintmax_t)(*out)->size, (intmax_t)data->size);
    return VB_OK;
}

static bool has_ids(const vb_field *field)
{
    for (size_t i = 0; i < field->child_count; i++)
        if (field->children[i].id != VB_NO_FIELD_ID || has_ids(&field->children[i]))
            return true;
    return false;
}

/* The specification puts an identity partition before a column that is matched only by name. */
static void copy_ids(vb_field *to, const vb_field *from, const vb_planned_file *file)
{
    const vb_value *partition =
        file->data->content == VB_CONTENT_DATA ? vb_identity_value(file, from->id) : NULL;
    to->id = partition && !partition->is_null ? VB_NO_FIELD_ID : from->id;
    for (size_t i = 0; i < to->child_count; i++)
        copy_ids(&to->children[i], &from->children[i], file);
}

static vb_status map_names(const vb_file_reader *reader, vb_arena *arena, vb_error *error)
{
    vb_field *stored = reader->stored;
    const char *mapping =
        vb_properties_get(&reader->plan->metadata->properties, VB_NAME_MAPPING_PROPERTY);
    if (!mapping)
        return VB_FAIL(error, VB_UNSUPPORTED,
                       "its columns have no field ids; set the table property %s to match them",
                       VB_NAME_MAPPING_PROPERTY);
    vb_field mapped;
    VB_TRY(vb_name_mapping_apply(&mapped, arena, mapping, stored, error));
    copy_ids(stored, &mapped, reader->planned);
    /* With an id here, columns match by id even if the mapping names none of them. */
    stored->id = 0;
    return VB_OK;
}

static vb_status fail_row_count(const vb_file_reader *reader, int64_t row_count, vb_error *error)
{
    return VB_FAIL(error, VB_CORRUPT, "%s: it has %jd rows, but its manifest says %jd",
                   reader->file->path, (intmax_t)row_count,
                   (intmax_t)reader->planned->data->record_count);
}

static vb_status read_schema(vb_file_reader *reader, vb_arena *arena, vb_error *error)
{
    const vb_data_file *data = reader->planned->data;
    if (data->format == VB_FILE_AVRO) {
        VB_TRY_ALLOC(reader->stored = VB_NEW(arena, vb_field), error);
        VB_TRY_AT(vb_avro_file_schema(reader->stored, arena, reader->file, error), error, "%s",
                  data->path);
        return VB_OK;
    }
    VB_TRY(vb_parquet_open(&reader->parquet, arena, reader->file, error));
    reader->stored = vb_parquet_schema(reader->parquet);
    int64_t row_count = vb_parquet_row_count(reader->parquet);
    return row_count == data->record_count ? VB_OK : fail_row_count(reader, row_count, error);
}

vb_status vb_file_reader_open(vb_file_reader *out, vb_arena *arena, const vb_plan *plan,
                              const vb_planned_file *planned, vb_error *error)
{
    *out = (vb_file_reader){.plan = plan, .planned = planned};
    VB_TRY(vb_data_file_open(&out->file, arena, plan->io, planned->data, error));
    VB_TRY(read_schema(out, arena, error));
    if (!has_ids(out->stored))
        VB_TRY_AT(map_names(out, arena, error), error, "%s", out->file->path);
    return VB_OK;
}

size_t vb_file_reader_group_count(const vb_file_reader *reader)
{
    return reader->parquet ? vb_parquet_group_count(reader->parquet) : 1;
}

static bool holds_all(const vb_field *stored, const vb_field *field)
{
    for (size_t i = 0; stored && i < field->child_count; i++)
        if (!holds_all(vb_stored_child(stored, field, i), &field->children[i]))
            return false;
    return stored != NULL;
}

bool vb_file_reader_stores(const vb_file_reader *reader, const vb_field *field)
{
    return reader->parquet && !vb_field_by_id(vb_metadata_columns(), field->id) &&
           holds_all(vb_field_by_id(reader->stored, field->id), field);
}

/* ---- Rows ---- */

struct vb_file_rows {
    const vb_file_reader *reader;
    const vb_field *request;
    const vb_fill *fill;
    const uint8_t *selection;
    bool picks; /* batches hold only the selected rows */
    size_t next_group;
    size_t end_group;
    vb_parquet_scan *scan;
    vb_avro_rows *avro;
    int64_t next_avro_row;
};

static void close_group(void *context)
{
    vb_file_rows *rows = context;
    vb_parquet_scan_close(rows->scan);
    rows->scan = NULL;
}

vb_status vb_file_rows_open(vb_file_rows **out, vb_arena *arena, const vb_file_reader *reader,
                            const vb_field *projection, const uint8_t *selection, vb_error *error)
{
    vb_file_rows *rows = VB_NEW(arena, vb_file_rows);
    VB_TRY_ALLOC(rows, error);
    *rows = (vb_file_rows){
        .reader = reader, .selection = selection, .end_group = vb_file_reader_group_count(reader)};
    VB_TRY_AT(vb_fill_plan(&rows->fill, &rows->request, arena, reader->plan, reader->planned,
                           reader->stored, projection, error),
              error, "%s", reader->file->path);
    if (!reader->parquet)
        VB_TRY_AT(vb_avro_rows_open(&rows->avro, arena, reader->file, reader->stored, rows->request,
                                    error),
                  error, "%s", reader->file->path);
    VB_TRY_ALLOC(vb_arena_defer(arena, close_group, rows), error);
    *out = rows;
    return VB_OK;
}

void vb_file_rows_keep_to_group(vb_file_rows *rows, size_t group)
{
    rows->next_group = group;
    rows->end_group = group + 1;
}

void vb_file_rows_keep_to_selection(vb_file_rows *rows)
{
    rows->picks = rows->selection != NULL;
}

/* Leaves no scan open if no selected row is left. */
static vb_status start_group(vb_file_rows *rows, vb_error *error)
{
    const vb_parquet *parquet = rows->reader->parquet;
    while (rows->next_group < rows->end_group) {
        size_t index = rows->next_group++;
        vb_row_group group = vb_parquet_group(parquet, index);
        size_t end = (size_t)(group.first_row + group.row_count);
        if (rows->selection && vb_bits_next(rows->selection, (size_t)group.first_row, end) == end)
            continue;
        VB_TRY(vb_parquet_scan_open(&rows->scan, parquet, index, rows->request, rows->selection,
                                    error));
        if (rows->picks)
            vb_parquet_scan_keep_to_selection(rows->scan);
        break;
    }
    return VB_OK;
}

static vb_status next_of_parquet(vb_batch **out, int64_t *first_row, vb_file_rows *rows,
                                 vb_error *error)
{
    while (!*out) {
        if (!rows->scan)
            VB_TRY(start_group(rows, error));
        if (!rows->scan)
            break;
        VB_TRY(vb_parquet_scan_next(out, first_row, rows->scan, error));
        if (!*out)
            close_group(rows);
    }
    return VB_OK;
}

/* Avro has no count of rows to check before they are read. */
static vb_status next_of_avro(vb_batch **out, int64_t *first_row, vb_file_rows *rows,
                              vb_error *error)
{
    const vb_file_reader *reader = rows->reader;
    VB_TRY_AT(vb_avro_rows_next(out, rows->avro, error), error, "%s", reader->file->path);
    *first_row = rows->next_avro_row;
    rows->next_avro_row += *out ? (int64_t)(*out)->rows.length : 0;
    int64_t left = reader->planned->data->record_count - rows->next_avro_row;
    if (left < 0 || (left > 0 && !*out))
        return fail_row_count(reader, rows->next_avro_row, error);
    if (!*out || !rows->picks)
        return VB_OK;
    const vb_column all = (*out)->rows;
    return vb_column_filter(&(*out)->rows, &(*out)->arena, &all, rows->selection,
                            (size_t)*first_row, error);
}

vb_status vb_file_rows_next(vb_batch **out, int64_t *first_row, vb_file_rows *rows, vb_error *error)
{
    vb_batch *batch = *out = NULL;
    vb_status status = rows->avro ? next_of_avro(&batch, first_row, rows, error)
                                  : next_of_parquet(&batch, first_row, rows, error);
    if (status == VB_OK && batch && rows->fill)
        status = vb_fill_apply(&batch->rows, &batch->arena, rows->fill, *first_row,
                               rows->picks ? rows->selection : NULL, error);
    return vb_batch_deliver(out, batch, status);
}

static vb_status visit_batches(vb_file_rows *rows, vb_file_rows_fn visit, void *context,
                               vb_error *error)
{
    for (;;) {
        vb_batch *batch;
        int64_t first_row = 0;
        VB_TRY(vb_file_rows_next(&batch, &first_row, rows, error));
        if (!batch)
            return VB_OK;
        vb_status status = visit(context, batch, first_row, error);
        vb_batch_release(batch);
        VB_TRY(status);
    }
}

vb_status vb_file_rows_visit(const vb_file_reader *reader, const vb_field *projection,
                             const uint8_t *selection, vb_file_rows_fn visit, void *context,
                             vb_error *error)
{
    vb_arena arena = {0};
    vb_file_rows *rows;
    vb_status status = vb_file_rows_open(&rows, &arena, reader, projection, selection, error);
    if (status == VB_OK)
        status = visit_batches(rows, visit, context, error);
    vb_arena_release(&arena);
    return status;
}

/* ---- A range of rows ---- */

static vb_status append_batch(void *builder, vb_batch *batch, int64_t first_row, vb_error *error)
{
    (void)first_row;
    (void)error;
    vb_builder_append_rows(builder, &batch->rows, 0, batch->rows.length);
    return VB_OK;
}

static vb_status copy_range(vb_builder *builder, vb_arena *scratch, const vb_file_reader *reader,
                            size_t first, size_t count, vb_error *error)
{
    const size_t row_count = (size_t)reader->planned->data->record_count;
    if (first > row_count || count > row_count - first)
        return VB_FAIL(error, VB_INVALID_INPUT, "%s: %zu rows from row %zu are not among its %zu",
                       reader->file->path, count, first, row_count);
    uint8_t *selection = vb_bits_new(scratch, row_count, false);
    VB_TRY_ALLOC(selection, error);
    vb_bits_fill(selection, first, count, true);
    vb_file_rows *rows;
    VB_TRY(vb_file_rows_open(&rows, scratch, reader, builder->field, selection, error));
    vb_file_rows_keep_to_selection(rows);
    return visit_batches(rows, append_batch, builder, error);
}

vb_status vb_file_reader_copy(vb_column *out, vb_arena *arena, const vb_file_reader *reader,
                              const vb_field *projection, int64_t first, size_t count,
                              vb_error *error)
{
    vb_builder *builder;
    VB_TRY(vb_builder_new(&builder, arena, projection, error));
    vb_arena scratch = {0};
    vb_status status = copy_range(builder, &scratch, reader, (size_t)first, count, error);
    vb_arena_release(&scratch);
    VB_TRY(status);
    return vb_builder_finish(out, arena, builder, error);
}
