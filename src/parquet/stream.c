#include <stdio.h>
#include <stdlib.h>

#include "parquet/footer.h"

typedef struct file_stream {
    vb_stream stream;
    vb_arena arena;
    vb_file *file;
    vb_parquet *parquet;
    size_t next_group;
    vb_parquet_scan *scan;
    int64_t first_row; /* of the latest batch */
} file_stream;

static vb_status next(vb_batch **out, vb_stream *stream, vb_error *error)
{
    file_stream *self = (file_stream *)stream;
    for (*out = NULL;; self->next_group++) {
        if (self->scan)
            VB_TRY(vb_parquet_scan_next(out, &self->first_row, self->scan, error));
        if (*out || self->next_group == vb_parquet_group_count(self->parquet))
            return VB_OK;
        vb_parquet_scan_close(self->scan);
        self->scan = NULL;
        VB_TRY(vb_parquet_scan_open(&self->scan, self->parquet, self->next_group, stream->schema,
                                    NULL, error));
    }
}

static void close_stream(vb_stream *stream)
{
    file_stream *self = (file_stream *)stream;
    vb_parquet_scan_close(self->scan);
    vb_arena_release(&self->arena);
    vb_file_close(self->file);
    free(self);
}

static void locate(char *out, size_t size, const vb_stream *stream, size_t row)
{
    const file_stream *self = (const file_stream *)stream;
    (void)snprintf(out, size, "%s, row %zu", self->file->path, (size_t)self->first_row + row + 1);
}

/* Spark's INT96 values are microseconds, and may lie outside the range of nanoseconds. */
static void narrow_spark_timestamps(vb_parquet *parquet)
{
    for (size_t i = 0; parquet->is_from_spark && i < parquet->tree.leaves.count; i++) {
        const vb_parquet_node *leaf = parquet->tree.leaves.items[i];
        if (leaf->element.physical == VB_PHYSICAL_INT96 &&
            leaf->field->kind == VB_KIND_TIMESTAMP_NS)
            leaf->field->kind = VB_KIND_TIMESTAMP;
    }
}

vb_status vb_parquet_stream(vb_stream **out, vb_file *file, vb_error *error)
{
    file_stream *self = malloc(sizeof *self);
    if (!self) {
        vb_file_close(file);
        return VB_FAIL_MEMORY(error);
    }
    *self = (file_stream){.stream = {.next = next, .close = close_stream, .locate = locate},
                          .file = file};
    if (vb_parquet_open(&self->parquet, &self->arena, file, error) != VB_OK) {
        close_stream(&self->stream);
        return vb_failure(error);
    }
    narrow_spark_timestamps(self->parquet);
    self->stream.schema = vb_parquet_schema(self->parquet);
    *out = &self->stream;
    return VB_OK;
}
