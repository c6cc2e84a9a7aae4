#include "ingest/attach.h"

#include <stdio.h>
#include <stdlib.h>

#include "ingest/matrix.h"

typedef struct attached_stream {
    vb_stream stream;
    vb_arena arena;
    vb_stream *rows; /* or NULL */
    vb_field schema;
    vb_matrix_file *matrices;
    size_t matrix_count;
    size_t batch_rows; /* narrow rows come in batches whose vectors would be too large */
    vb_batch *held;    /* the latest of `rows` */
    size_t held_taken;
    size_t latest_count;
    size_t row_count; /* so far, with the latest batch */
} attached_stream;

/* Leaves nothing held only at the end of the rows. */
static vb_status hold_rows(attached_stream *self, vb_error *error)
{
    while (!self->held || self->held_taken == self->held->rows.length) {
        vb_batch_release(self->held);
        self->held = NULL;
        self->held_taken = 0;
        VB_TRY(self->rows->next(&self->held, self->rows, error));
        if (!self->held)
            break;
    }
    return VB_OK;
}

static vb_status refuse_count(attached_stream *self, const vb_matrix_file *matrix, vb_error *error)
{
    size_t rows = self->rows ? self->row_count : self->matrices[0].rows;
    while (self->rows && self->held) {
        rows += self->held->rows.length - self->held_taken;
        self->held_taken = self->held->rows.length;
        VB_TRY(hold_rows(self, error));
    }
    return VB_FAIL(error, VB_INVALID_INPUT, "%s has %zu vectors, but there are %zu rows",
                   matrix->file->path, matrix->rows, rows);
}

static vb_status count_next_rows(size_t *out, attached_stream *self, vb_error *error)
{
    size_t left = self->matrices[0].rows - self->row_count;
    if (self->rows) {
        VB_TRY(hold_rows(self, error));
        left = self->held ? self->held->rows.length - self->held_taken : 0;
    }
    *out = VB_MIN(left, self->batch_rows);
    for (size_t i = 0; i < self->matrix_count; i++) {
        size_t vectors_left = self->matrices[i].rows - self->row_count;
        if (vectors_left < left || (vectors_left && !left))
            return refuse_count(self, &self->matrices[i], error);
    }
    return VB_OK;
}

static vb_status fill_batch(vb_batch *batch, attached_stream *self, size_t count, vb_error *error)
{
    vb_arena *arena = &batch->arena;
    size_t own = self->schema.child_count - self->matrix_count;
    vb_column *columns = VB_NEW_ARRAY(arena, vb_column, self->schema.child_count);
    VB_TRY_ALLOC(columns && (!self->held || vb_batch_give(arena, vb_batch_retain(self->held))),
                 error);
    for (size_t i = 0; self->held && i < own; i++)
        VB_TRY(vb_column_slice(&columns[i], arena, &self->held->rows.children[i], self->held_taken,
                               count, error));
    for (size_t i = 0; i < self->matrix_count; i++)
        VB_TRY(vb_matrix_column(&columns[own + i], arena, &self->matrices[i],
                                &self->schema.children[own + i], self->row_count, count, error));
    batch->rows = (vb_column){&self->schema, count, .children = columns};
    self->latest_count = count;
    self->held_taken += count;
    self->row_count += count;
    return VB_OK;
}

static vb_status next_attached(vb_batch **out, vb_stream *stream, vb_error *error)
{
    attached_stream *self = (attached_stream *)stream;
    size_t count = 0;
    *out = NULL;
    VB_TRY(count_next_rows(&count, self, error));
    if (count == 0)
        return VB_OK;
    vb_batch *batch = vb_batch_new();
    VB_TRY_ALLOC(batch, error);
    return vb_batch_deliver(out, batch, fill_batch(batch, self, count, error));
}

static void locate_attached(char *out, size_t size, const vb_stream *stream, size_t row)
{
    const attached_stream *self = (const attached_stream *)stream;
    *out = '\0';
    if (self->rows)
        self->rows->locate(out, size, self->rows, self->held_taken - self->latest_count + row);
    for (size_t i = 0; i < self->matrix_count; i++) {
        size_t used = strlen(out);
        (void)snprintf(out + used, size - used, "%s%s, row %zu", used ? " with " : "",
                       self->matrices[i].file->path,
                       self->row_count - self->latest_count + row + 1);
    }
}

static void close_attached(vb_stream *stream)
{
    attached_stream *self = (attached_stream *)stream;
    vb_batch_release(self->held);
    vb_arena_release(&self->arena);
    free(self);
}

static vb_status attach(attached_stream *self, vb_attachment attachment, vb_error *error)
{
    if (vb_field_child(&self->schema, vb_bytes_of_text(attachment.column)))
        return VB_FAIL(error, VB_INVALID_INPUT, "column \"%s\" is given twice, once by %s",
                       attachment.column, attachment.input->name);
    vb_matrix_file *matrix = &self->matrices[self->matrix_count++];
    VB_TRY(vb_matrix_open(matrix, attachment.input, error));
    self->batch_rows = VB_MIN(self->batch_rows, vb_matrix_batch_rows(matrix));
    const char *name = vb_arena_strdup(&self->arena, attachment.column);
    VB_TRY_ALLOC(name, error);
    return vb_matrix_field(&self->schema.children[self->schema.child_count++], &self->arena, matrix,
                           name, error);
}

static vb_status start(attached_stream *self, vb_stream *rows, const vb_attachment *attachments,
                       size_t count, vb_error *error)
{
    VB_TRY_ALLOC(!rows || vb_stream_give(&self->arena, rows), error);
    self->rows = rows && rows->schema->child_count ? rows : NULL;
    size_t own = self->rows ? self->rows->schema->child_count : 0;
    vb_field *fields = VB_NEW_ARRAY(&self->arena, vb_field, own + count);
    self->matrices = VB_NEW_ARRAY(&self->arena, vb_matrix_file, count);
    VB_TRY_ALLOC(fields && self->matrices, error);
    for (size_t i = 0; i < own; i++)
        fields[i] = self->rows->schema->children[i];
    self->schema = vb_struct_of(fields, own);
    for (size_t i = 0; i < count; i++)
        VB_TRY(attach(self, attachments[i], error));
    return VB_OK;
}

vb_status vb_attach_vectors(vb_stream **out, vb_stream *rows, const vb_attachment *attachments,
                            size_t count, vb_error *error)
{
    attached_stream *self = calloc(1, sizeof *self);
    if (!self) {
        vb_stream_close(rows);
        return VB_FAIL_MEMORY(error);
    }
    self->stream = (vb_stream){&self->schema, next_attached, close_attached, locate_attached};
    self->batch_rows = SIZE_MAX;
    return vb_stream_deliver(out, &self->stream, start(self, rows, attachments, count, error));
}
