/* A consumer may move any child out of its parent, so every schema and array owns its own memory.
 */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "column/arrow_layout.h"

enum {
    MAX_FORMAT_SIZE = 32
};

static const char *const formats[] = {
    [VB_KIND_UNKNOWN] = "n",
    [VB_KIND_BOOLEAN] = "b",
    [VB_KIND_INT] = "i",
    [VB_KIND_LONG] = "l",
    [VB_KIND_FLOAT] = "f",
    [VB_KIND_DOUBLE] = "g",
    [VB_KIND_DATE] = "tdD",
    [VB_KIND_TIME] = "ttu",
    [VB_KIND_TIMESTAMP] = "tsu:",
    [VB_KIND_TIMESTAMPTZ] = "tsu:UTC",
    [VB_KIND_TIMESTAMP_NS] = "tsn:",
    [VB_KIND_TIMESTAMPTZ_NS] = "tsn:UTC",
    [VB_KIND_STRING] = "u",
    [VB_KIND_BINARY] = "z",
    [VB_KIND_UUID] = "w:16",
    [VB_KIND_STRUCT] = "+s",
    [VB_KIND_LIST] = "+l",
    [VB_KIND_MAP] = "+m",
};

/* Arrow wraps a map's keys and values in one struct. */
static vb_field entries_of(const vb_field *map)
{
    return (vb_field){.name = "entries",
                      .id = VB_NO_FIELD_ID,
                      .required = true,
                      .kind = VB_KIND_STRUCT,
                      .children = map->children,
                      .child_count = map->child_count};
}

static size_t arrow_child_count(const vb_field *field)
{
    return field->kind == VB_KIND_MAP ? 1 : field->child_count;
}

/* The children are followed by the pointers to them. */
typedef struct schema_memory {
    vb_buffer name;
    vb_buffer metadata;
    char format[MAX_FORMAT_SIZE];
    struct ArrowSchema children[];
} schema_memory;

static void release_schema(struct ArrowSchema *schema)
{
    schema_memory *memory = schema->private_data;
    for (int64_t i = 0; i < schema->n_children; i++)
        if (memory->children[i].release)
            memory->children[i].release(&memory->children[i]);
    vb_buffer_release(&memory->name);
    vb_buffer_release(&memory->metadata);
    free(memory);
    schema->release = NULL;
}

static void write_metadata(vb_buffer *out, const vb_field *field)
{
    char id[MAX_FORMAT_SIZE];
    (void)snprintf(id, sizeof id, "%d", field->id);
    const char *texts[6];
    uint32_t count = 0;
    if (field->id != VB_NO_FIELD_ID && field->name && *field->name) {
        texts[count++] = VB_ARROW_FIELD_ID_KEY;
        texts[count++] = id;
    }
    if (field->doc) {
        texts[count++] = VB_ARROW_DOC_KEY;
        texts[count++] = field->doc;
    }
    if (field->kind == VB_KIND_UUID) {
        texts[count++] = VB_ARROW_EXTENSION_KEY;
        texts[count++] = VB_ARROW_UUID_EXTENSION;
    }
    if (count)
        vb_buffer_append_u32(out, count / 2);
    for (uint32_t i = 0; i < count; i++) {
        vb_buffer_append_u32(out, (uint32_t)strlen(texts[i]));
        vb_buffer_append_text(out, texts[i]);
    }
}

static void write_format(char out[MAX_FORMAT_SIZE], const vb_field *field)
{
    if (field->kind == VB_KIND_DECIMAL)
        (void)snprintf(out, MAX_FORMAT_SIZE, "d:%d,%d", field->precision, field->scale);
    else if (field->kind == VB_KIND_FIXED)
        (void)snprintf(out, MAX_FORMAT_SIZE, "w:%d", field->length);
    else
        (void)snprintf(out, MAX_FORMAT_SIZE, "%s", formats[field->kind]);
}

static vb_status fill_schema(struct ArrowSchema *out, const vb_field *field, vb_error *error)
{
    schema_memory *memory = out->private_data;
    write_format(memory->format, field);
    write_metadata(&memory->metadata, field);
    vb_buffer_append_text(&memory->name, field->name ? field->name : "");
    out->format = memory->format;
    out->metadata = (const char *)memory->metadata.data;
    out->name = vb_buffer_text(&memory->name);
    VB_TRY_ALLOC(out->name && !memory->metadata.failed, error);
    vb_field entries = entries_of(field);
    const vb_field *children = field->kind == VB_KIND_MAP ? &entries : field->children;
    for (int64_t i = 0; i < out->n_children; i++) {
        out->children[i] = &memory->children[i];
        VB_TRY(vb_arrow_export_schema(out->children[i], &children[i], error));
    }
    return VB_OK;
}

vb_status vb_arrow_export_schema(struct ArrowSchema *out, const vb_field *field, vb_error *error)
{
    *out = (struct ArrowSchema){0};
    if (field->kind == VB_KIND_UNSUPPORTED)
        return VB_FAIL(
            error, VB_UNSUPPORTED,
            "column \"%s\" has the type %s, which is not supported; select other columns",
            field->name, field->type_name);
    size_t count = arrow_child_count(field);
    schema_memory *memory = calloc(1, sizeof *memory + count * (sizeof *out + sizeof(void *)));
    VB_TRY_ALLOC(memory, error);
    *out = (struct ArrowSchema){.flags = field->required ? 0 : ARROW_FLAG_NULLABLE,
                                .n_children = (int64_t)count,
                                .children = (struct ArrowSchema **)(memory->children + count),
                                .release = release_schema,
                                .private_data = memory};
    vb_status status = fill_schema(out, field, error);
    if (status != VB_OK)
        release_schema(out);
    return status;
}

/* The children are followed by the pointers to them. */
typedef struct array_memory {
    vb_batch *batch;
    const void *buffers[3];
    struct ArrowArray children[];
} array_memory;

static void release_array(struct ArrowArray *array)
{
    array_memory *memory = array->private_data;
    for (int64_t i = 0; i < array->n_children; i++)
        if (memory->children[i].release)
            memory->children[i].release(&memory->children[i]);
    vb_batch_release(memory->batch);
    free(memory);
    array->release = NULL;
}

static vb_status export_column(struct ArrowArray *out, const vb_column *column, vb_batch *batch,
                               vb_error *error);

static vb_status fill_array(struct ArrowArray *out, const vb_column *column, vb_error *error)
{
    static const max_align_t no_values;
    array_memory *memory = out->private_data;
    vb_kind kind = column->field->kind;
    if (kind == VB_KIND_UNKNOWN) {
        out->null_count = out->length;
        return VB_OK;
    }
    memory->buffers[out->n_buffers++] = column->validity;
    if (vb_kind_has_offsets(kind))
        memory->buffers[out->n_buffers++] = column->offsets;
    if (!vb_kind_is_nested(kind))
        memory->buffers[out->n_buffers++] = column->values ? column->values : &no_values;
    vb_field entries_field = entries_of(column->field);
    vb_column entries = {.field = &entries_field, .children = column->children};
    entries.length = kind == VB_KIND_MAP ? column->children[0].length : 0;
    const vb_column *children = kind == VB_KIND_MAP ? &entries : column->children;
    for (int64_t i = 0; i < out->n_children; i++) {
        out->children[i] = &memory->children[i];
        VB_TRY(export_column(out->children[i], &children[i], memory->batch, error));
    }
    return VB_OK;
}

/* `out` retains `batch`, which holds the column. */
static vb_status export_column(struct ArrowArray *out, const vb_column *column, vb_batch *batch,
                               vb_error *error)
{
    *out = (struct ArrowArray){0};
    size_t count = arrow_child_count(column->field);
    array_memory *memory = calloc(1, sizeof *memory + count * (sizeof *out + sizeof(void *)));
    VB_TRY_ALLOC(memory, error);
    memory->batch = vb_batch_retain(batch);
    *out = (struct ArrowArray){.length = (int64_t)column->length,
                               .null_count = (int64_t)column->null_count,
                               .n_children = (int64_t)count,
                               .buffers = memory->buffers,
                               .children = (struct ArrowArray **)(memory->children + count),
                               .release = release_array,
                               .private_data = memory};
    vb_status status = fill_array(out, column, error);
    if (status != VB_OK)
        release_array(out);
    return status;
}

typedef struct exported_stream {
    vb_stream *stream;
    vb_error error;
} exported_stream;

static int code_of(vb_status status)
{
    switch (status) {
    case VB_OK:
        return 0;
    case VB_NO_MEMORY:
        return ENOMEM;
    case VB_INVALID_INPUT:
        return EINVAL;
    default:
        return EIO;
    }
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out)
{
    exported_stream *self = stream->private_data;
    return code_of(vb_arrow_export_schema(out, self->stream->schema, &self->error));
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out)
{
    exported_stream *self = stream->private_data;
    vb_batch *batch = NULL;
    *out = (struct ArrowArray){0};
    vb_status status = self->stream->next(&batch, self->stream, &self->error);
    if (status == VB_OK && batch) {
        status = export_column(out, &batch->rows, batch, &self->error);
        vb_batch_release(batch);
    }
    return code_of(status);
}

static const char *get_last_error(struct ArrowArrayStream *stream)
{
    const exported_stream *self = stream->private_data;
    return self->error.status == VB_OK ? NULL : self->error.message;
}

static void release_stream(struct ArrowArrayStream *stream)
{
    vb_stream_close(vb_arrow_unwrap_stream(stream));
}

vb_stream *vb_arrow_unwrap_stream(struct ArrowArrayStream *stream)
{
    if (stream->get_next != get_next)
        return NULL;
    exported_stream *self = stream->private_data;
    vb_stream *inner = self->stream;
    free(self);
    stream->release = NULL;
    return inner;
}

vb_status vb_arrow_export_stream(struct ArrowArrayStream *out, vb_stream *stream, vb_error *error)
{
    exported_stream *self = calloc(1, sizeof *self);
    if (!self) {
        vb_stream_close(stream);
        return VB_FAIL_MEMORY(error);
    }
    self->stream = stream;
    *out = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release_stream, self};
    return VB_OK;
}

vb_status vb_arrow_stream_error(struct ArrowArrayStream *stream, int code, vb_error *error)
{
    if (stream->get_next == get_next) {
        *error = ((const exported_stream *)stream->private_data)->error;
        return vb_failure(error);
    }
    const char *message = stream->get_last_error(stream);
    vb_status status = code == EIO ? VB_IO : code == ENOMEM ? VB_NO_MEMORY : VB_INVALID_INPUT;
    return VB_FAIL(error, status, "the source of the rows failed: %s",
                   message ? message : "it gave no reason");
}
