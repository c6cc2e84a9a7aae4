/* Reads picked rows, to carry them into new files or to compare them. */
#include <stdlib.h>

#include "iceberg/scan/file_reader.h"
#include "iceberg/scan/metadata_columns.h"
#include "iceberg/write/picks.h"

typedef struct picks_stream {
    vb_stream stream;
    const vb_plan *plan;
    vb_picks picks;
    size_t current;
    vb_arena open; /* the current pick's file */
    vb_file_reader reader;
    vb_file_rows *rows;
} picks_stream;

/* Gives the picked rows of the current file's next batch, or NULL at its end. */
static vb_status next_of_file(vb_batch **out, picks_stream *self, vb_error *error)
{
    const vb_pick *pick = &self->picks.items[self->current];
    if (!self->rows) {
        VB_TRY(vb_file_reader_open(&self->reader, &self->open, self->plan, pick->file, error));
        VB_TRY(vb_file_rows_open(&self->rows, &self->open, &self->reader, self->stream.schema,
                                 pick->rows.bits, error));
        vb_file_rows_keep_to_selection(self->rows);
    }
    int64_t first_row;
    return vb_file_rows_next(out, &first_row, self->rows, error);
}

static vb_status next_picked(vb_batch **out, vb_stream *stream, vb_error *error)
{
    picks_stream *self = (picks_stream *)stream;
    *out = NULL;
    while (!*out && self->current < self->picks.count) {
        VB_TRY(next_of_file(out, self, error));
        if (!*out) {
            vb_arena_release(&self->open);
            self->rows = NULL;
            self->current++;
        } else if ((*out)->rows.length == 0) {
            vb_batch_release(*out);
            *out = NULL;
        }
    }
    return VB_OK;
}

static void close_picked(vb_stream *stream)
{
    picks_stream *self = (picks_stream *)stream;
    vb_arena_release(&self->open);
    free(self);
}

vb_status vb_picks_open(vb_stream **out, const vb_plan *plan, const vb_picks *picks,
                        const vb_field *projection, vb_error *error)
{
    picks_stream *self = malloc(sizeof *self);
    VB_TRY_ALLOC(self, error);
    *self = (picks_stream){
        .stream = {projection, next_picked, close_picked, NULL}, .plan = plan, .picks = *picks};
    *out = &self->stream;
    return VB_OK;
}

vb_status vb_carried_columns(const vb_field **out, vb_arena *arena, const vb_metadata *metadata,
                             vb_error *error)
{
    const vb_field *schema = &metadata->schema->root;
    *out = schema;
    if (metadata->format_version < 3)
        return VB_OK;
    vb_field *carried = vb_arena_copy(arena, schema, sizeof *schema);
    vb_field *columns = VB_NEW_ARRAY(arena, vb_field, schema->child_count + 2);
    VB_TRY_ALLOC(carried && columns, error);
    memcpy(columns, schema->children, schema->child_count * sizeof *columns);
    carried->children = columns;
    columns[carried->child_count++] = *vb_field_by_id(vb_metadata_columns(), VB_ROW_ID_COLUMN_ID);
    columns[carried->child_count++] =
        *vb_field_by_id(vb_metadata_columns(), VB_LAST_UPDATED_COLUMN_ID);
    *out = carried;
    return VB_OK;
}
