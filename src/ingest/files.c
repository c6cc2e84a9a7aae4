#include "ingest/files.h"

#include <stdlib.h>

#include "column/arrow.h"
#include "ingest/attach.h"
#include "ingest/form.h"
#include "ingest/format.h"

/* Reads files one after another, with one open at a time. */
typedef struct file_chain {
    vb_stream stream;
    vb_arena arena; /* also holds the inputs of attached vectors */
    vb_reading reading;
    vb_field schema;
    vb_input **inputs;
    size_t input_count;
    size_t opened;
    vb_arena file_arena;
    vb_stream *current;
    vb_bytes memory; /* if it has data, it stands for the only file */
} file_chain;

static vb_status next_in_chain(vb_batch **out, vb_stream *stream, vb_error *error)
{
    file_chain *self = (file_chain *)stream;
    for (*out = NULL; self->current || self->opened < self->input_count;) {
        if (!self->current) {
            vb_input *input = self->inputs[self->opened++];
            vb_stream *rows = NULL;
            input->is_last_pass = true;
            VB_TRY(vb_format_stream(&rows, &self->file_arena, input, &self->schema, &self->reading,
                                    error));
            self->current = rows;
        }
        VB_TRY(self->current->next(out, self->current, error));
        if (*out)
            break;
        self->current = NULL;
        vb_arena_reset(&self->file_arena);
        vb_input_rest(self->inputs[self->opened - 1]);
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
    vb_arena_release(&self->file_arena);
    vb_arena_release(&self->arena);
    free(self);
}

static const char *sole_vector_column(const vb_field *columns)
{
    const char *name = "vector";
    size_t count = 0;
    for (size_t i = 0; i < columns->child_count; i++)
        if (vb_field_is_float_list(&columns->children[i]) && count++ == 0)
            name = columns->children[i].name;
    return count == 1 ? name : "vector";
}

static vb_status keep_options(vb_reading *out, vb_arena *arena, const vb_input_options *options,
                              const vb_field *new_columns, vb_error *error)
{
    vb_field *types = VB_NEW(arena, vb_field);
    VB_TRY_ALLOC(types, error);
    VB_TRY(options->schema ? vb_arrow_import_schema(types, arena, options->schema, error)
                           : vb_field_copy(types, arena, new_columns, error));
    if (types->kind != VB_KIND_STRUCT)
        return VB_FAIL(error, VB_INVALID_INPUT, "a table's schema must be a struct");
    *out = (vb_reading){
        {.text = options->text, .run = options->run}, types, sole_vector_column(types)};
    if (options->text.encoding)
        VB_TRY_ALLOC(out->options.text.encoding = vb_arena_strdup(arena, options->text.encoding),
                     error);
    return VB_OK;
}

static vb_status check_same_columns(const vb_type_survey *survey, const vb_input *input,
                                    vb_error *error)
{
    for (size_t i = 0; i < survey->children.entries.count; i++) {
        const vb_type_survey *column = survey->children.entries.items[i].pointer;
        if (column->sightings < survey->sightings)
            return VB_FAIL(error, VB_INVALID_INPUT,
                           "only one of %s and the file before it has the column \"%s\"",
                           input->name, column->field.name);
    }
    return VB_OK;
}

static vb_status find_schema(file_chain *self, const vb_input_options *options, vb_error *error)
{
    vb_type_survey *survey =
        vb_type_survey_new(&self->arena, options->schema ? self->reading.text_types : NULL);
    self->inputs = VB_NEW_ARRAY(&self->arena, vb_input *, options->paths.count);
    VB_TRY_ALLOC(survey && self->inputs, error);
    vb_type_survey_nest(survey, VB_KIND_STRUCT);
    for (size_t i = 0; i < options->paths.count; i++) {
        vb_input *input = NULL;
        VB_TRY(vb_input_new(&input, &self->arena, options->paths.items[i], error));
        if (self->memory.data)
            vb_input_hold(input, "the rows", self->memory);
        self->inputs[self->input_count++] = input;
        VB_TRY(vb_format_survey(survey, &self->file_arena, input, &self->reading, error));
        vb_arena_reset(&self->file_arena);
        vb_input_rest(input);
        if (options->same_columns)
            VB_TRY(check_same_columns(survey, input, error));
    }
    self->reading.options.run.progress = NULL;
    VB_TRY(vb_type_survey_finish(&self->schema, survey, error));
    self->schema.required = true;
    if (options->paths.count && options->vectors.count && self->schema.child_count == 0)
        return VB_FAIL(error, VB_INVALID_INPUT, "%s has no columns for the vectors to go with",
                       self->inputs[0]->name);
    return VB_OK;
}

static vb_status start(vb_attachment **out, file_chain *self, const vb_input_options *options,
                       const vb_field *new_columns, vb_error *error)
{
    vb_pairs vectors = options->vectors;
    VB_TRY_ALLOC(*out = VB_NEW_ARRAY(&self->arena, vb_attachment, vectors.count), error);
    for (size_t i = 0; i < vectors.count; i++) {
        (*out)[i].column = vectors.items[i].key;
        VB_TRY(vb_input_new(&(*out)[i].input, &self->arena, vectors.items[i].value, error));
    }
    VB_TRY(keep_options(&self->reading, &self->arena, options, new_columns, error));
    return find_schema(self, options, error);
}

static vb_status open_chain(vb_stream **out, const vb_input_options *options, vb_bytes memory,
                            const vb_field *new_columns, vb_error *error)
{
    if (options->paths.count == 0 && options->vectors.count == 0)
        return VB_FAIL(error, VB_INVALID_INPUT, "there are no files to read");
    file_chain *self = calloc(1, sizeof *self);
    VB_TRY_ALLOC(self, error);
    self->stream = (vb_stream){&self->schema, next_in_chain, close_chain, locate_in_chain};
    self->memory = memory;
    vb_attachment *attachments = NULL;
    vb_status status = start(&attachments, self, options, new_columns, error);
    if (status != VB_OK || options->vectors.count == 0)
        return vb_stream_deliver(out, &self->stream, status);
    return vb_attach_vectors(out, &self->stream, attachments, options->vectors.count, error);
}

vb_status vb_files_open(vb_stream **out, const vb_input_options *options,
                        const vb_field *new_columns, vb_error *error)
{
    return open_chain(out, options, (vb_bytes){0}, new_columns, error);
}

vb_status vb_files_open_json(vb_stream **out, vb_bytes json, const struct ArrowSchema *schema,
                             vb_error *error)
{
    /* Or else it might be taken for another format, such as a compressed one. */
    if (!schema || !vb_bytes_starts_with(vb_trim(json), vb_bytes_of_text("[")))
        return VB_FAIL(error, VB_INVALID_INPUT, "the rows need a schema, and must be a JSON array");
    const vb_input_options options = {
        .paths = {(const char *[]){"rows.json"}, 1}, .schema = schema, .run.threads = 1};
    return open_chain(out, &options, json, NULL, error);
}
