#include "ingest/files.h"

#include <stdlib.h>

#include "column/arrow.h"
#include "column/conform.h"
#include "ingest/attach.h"
#include "ingest/matrix.h"
#include "ingest/survey.h"
#include "parquet/reader.h"

/* Reads files one after another, with one open at a time. */
typedef struct file_chain {
    vb_stream stream;
    vb_arena arena; /* also holds the inputs of attached vectors */
    const vb_field *target;
    vb_field schema;
    VB_LIST(vb_input *) inputs;
    size_t opened;
    vb_stream *current;
} file_chain;

static vb_status open_typed(vb_stream **out, vb_input *input, vb_error *error)
{
    vb_file *file = NULL;
    VB_TRY(vb_input_file(&file, input, error));
    return vb_parquet_stream(out, file, error);
}

static vb_status survey_file(vb_survey *survey, vb_input *input, vb_error *error)
{
    vb_stream *stream = NULL;
    VB_TRY(open_typed(&stream, input, error));
    vb_status status = vb_survey_add_field(survey, stream->schema, error);
    vb_stream_close(stream);
    vb_input_rest(input);
    VB_TRY_AT(status, error, "%s", input->name);
    return VB_OK;
}

static vb_status open_next_file(file_chain *self, vb_error *error)
{
    vb_input *input = self->inputs.items[self->opened++];
    input->is_last_pass = true;
    vb_stream *rows = NULL;
    VB_TRY(open_typed(&rows, input, error));
    VB_TRY_AT(vb_stream_conform(&self->current, rows, &self->schema, error), error, "%s",
              input->name);
    return VB_OK;
}

static vb_status next_in_chain(vb_batch **out, vb_stream *stream, vb_error *error)
{
    file_chain *self = (file_chain *)stream;
    for (*out = NULL; self->current || self->opened < self->inputs.count;) {
        if (!self->current)
            VB_TRY(open_next_file(self, error));
        VB_TRY(self->current->next(out, self->current, error));
        if (*out)
            break;
        vb_stream_close(self->current);
        self->current = NULL;
        vb_input_rest(self->inputs.items[self->opened - 1]);
    }
    return VB_OK;
}

static void locate_in_chain(char *out, size_t size, const vb_stream *stream, size_t row)
{
    const vb_stream *current = ((const file_chain *)stream)->current;
    *out = '\0';
    if (current)
        current->locate(out, size, current, row);
}

static void close_chain(vb_stream *stream)
{
    file_chain *self = (file_chain *)stream;
    vb_stream_close(self->current);
    vb_arena_release(&self->arena);
    free(self);
}

static vb_status find_schema(file_chain *self, const vb_input_options *options, vb_error *error)
{
    if (options->schema) {
        vb_field *target = VB_NEW(&self->arena, vb_field);
        VB_TRY_ALLOC(self->target = target, error);
        VB_TRY(vb_arrow_import_schema(target, &self->arena, options->schema, error));
    }
    vb_survey *survey = vb_survey_new(&self->arena, self->target);
    VB_TRY_ALLOC(survey, error);
    for (size_t i = 0; i < options->paths.count; i++) {
        vb_input *input = NULL;
        VB_TRY(vb_input_new(&input, &self->arena, options->paths.items[i], error));
        VB_TRY_ALLOC(VB_PUSH(&self->arena, &self->inputs, input), error);
        VB_TRY(survey_file(survey, input, error));
    }
    return vb_survey_finish(&self->schema, survey, error);
}

static vb_status list_attachments(vb_attachment **out, vb_arena *arena, vb_pairs vectors,
                                  vb_error *error)
{
    VB_TRY_ALLOC(*out = VB_NEW_ARRAY(arena, vb_attachment, vectors.count), error);
    for (size_t i = 0; i < vectors.count; i++) {
        (*out)[i].column = vectors.items[i].key;
        VB_TRY(vb_input_new(&(*out)[i].input, arena, vectors.items[i].value, error));
    }
    return VB_OK;
}

vb_status vb_files_open(vb_stream **out, const vb_input_options *options, vb_error *error)
{
    if (options->paths.count == 0 && options->vectors.count == 0)
        return VB_FAIL(error, VB_INVALID_INPUT, "there are no files to read");
    file_chain *self = calloc(1, sizeof *self);
    VB_TRY_ALLOC(self, error);
    self->stream = (vb_stream){&self->schema, next_in_chain, close_chain, locate_in_chain};
    vb_attachment *attachments = NULL;
    vb_status status = list_attachments(&attachments, &self->arena, options->vectors, error);
    if (status == VB_OK && options->paths.count)
        status = find_schema(self, options, error);
    if (status != VB_OK || options->vectors.count == 0)
        return vb_stream_deliver(out, &self->stream, status);
    return vb_attach_vectors(out, &self->stream, attachments, options->vectors.count, error);
}

static vb_status read_matrix(vb_matrix *out, vb_arena *arena, const char *path, vb_error *error)
{
    vb_input *input = NULL;
    vb_matrix_file matrix;
    VB_TRY(vb_input_new(&input, arena, path, error));
    VB_TRY(vb_matrix_open(&matrix, input, error));
    *out = (vb_matrix){calloc(VB_MAX(matrix.rows, 1), matrix.dimension * sizeof(float)),
                       matrix.rows, matrix.dimension, matrix.flat};
    VB_TRY_ALLOC(out->values, error);
    return vb_matrix_read(out->values, &matrix, 0, matrix.rows, error);
}

vb_status vb_files_read_vectors(vb_matrix *out, const char *path, vb_error *error)
{
    vb_arena arena = {0};
    *out = (vb_matrix){0};
    vb_status status = read_matrix(out, &arena, path, error);
    vb_arena_release(&arena);
    if (status != VB_OK) {
        free(out->values);
        *out = (vb_matrix){0};
    }
    return status;
}
