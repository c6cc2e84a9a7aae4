#include "ingest/avro_file.h"

#include <stdio.h>
#include <stdlib.h>

#include "avro/columns.h"
#include "avro/container.h"
#include "ingest/avro_value.h"

enum {
    BATCH_BYTES = 4 << 20,
    BATCH_ROWS = 1 << 16,
};

typedef struct avro_stream {
    vb_stream stream;
    vb_arena arena;
    vb_input *input;
    uint64_t offset;
    vb_avro_reader *reader;
    vb_field schema;
    vb_builder *rows;
    size_t first_row; /* of the latest batch */
    size_t row_count;
} avro_stream;

static vb_status read_bytes(void *out, size_t *size, void *context, vb_error *error)
{
    avro_stream *self = context;
    VB_TRY(vb_input_read(out, size, self->input, self->offset, error));
    self->offset += *size;
    return VB_OK;
}

static vb_status decode_rows(avro_stream *self, vb_error *error)
{
    for (self->first_row = self->row_count;
         self->rows->length < BATCH_ROWS && vb_builder_byte_size(self->rows) < BATCH_BYTES;
         self->row_count++) {
        vb_cursor *cursor = NULL;
        VB_TRY(vb_avro_reader_next(&cursor, self->reader, error));
        if (!cursor)
            break;
        VB_TRY(
            vb_avro_append_value(self->rows, cursor, vb_avro_reader_schema(self->reader), error));
    }
    return VB_OK;
}

static vb_status next_batch(vb_batch **out, vb_stream *stream, vb_error *error)
{
    avro_stream *self = (avro_stream *)stream;
    *out = NULL;
    VB_TRY_AT(decode_rows(self, error), error, "%s, record %zu", self->input->name,
              self->row_count + 1);
    if (self->rows->length == 0)
        return VB_OK;
    vb_batch *batch = vb_batch_new();
    VB_TRY_ALLOC(batch, error);
    return vb_batch_deliver(out, batch,
                            vb_builder_finish(&batch->rows, &batch->arena, self->rows, error));
}

static void locate_record(char *out, size_t size, const vb_stream *stream, size_t row)
{
    const avro_stream *self = (const avro_stream *)stream;
    (void)snprintf(out, size, "%s, record %zu", self->input->name, self->first_row + row + 1);
}

static void close_stream(vb_stream *stream)
{
    vb_arena_release(&((avro_stream *)stream)->arena);
    free(stream);
}

static vb_status read_header(avro_stream *self, vb_error *error)
{
    vb_avro_source source = {.read = read_bytes, .context = self};
    VB_TRY(vb_avro_reader_open(&self->reader, &self->arena, source, error));
    const vb_avro_schema *schema = vb_avro_reader_schema(self->reader);
    if (schema->type != VB_AVRO_RECORD)
        return VB_FAIL(error, VB_INVALID_INPUT, "it holds values of the type %s, and not records",
                       vb_avro_type_name(schema->type));
    VB_TRY(vb_avro_to_field(&self->schema, &self->arena, "", schema, error));
    return vb_builder_new(&self->rows, &self->arena, &self->schema, error);
}

vb_status vb_avro_file_stream(vb_stream **out, vb_input *input, vb_error *error)
{
    avro_stream *self = calloc(1, sizeof *self);
    VB_TRY_ALLOC(self, error);
    self->stream = (vb_stream){&self->schema, next_batch, close_stream, locate_record};
    self->input = input;
    VB_TRY_AT(vb_stream_deliver(out, &self->stream, read_header(self, error)), error, "%s",
              input->name);
    return VB_OK;
}
