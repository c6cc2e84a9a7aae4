#include "vector/index_blob.h"

#include <stdio.h>

#include "base/checksum.h"

vb_status vb_index_blob_end(vb_blob_ref *out, vb_puffin_writer *puffin, const char *type,
                            int version, const vb_vector_definition *definition, vb_error *error)
{
    char version_text[16];
    char dimension[24];
    snprintf(version_text, sizeof version_text, "%d", version);
    snprintf(dimension, sizeof dimension, "%zu", definition->dimension);
    const vb_pair properties[] = {
        {"format-version", version_text},
        {"metric", vb_metric_name(definition->metric)},
        {"dimension", dimension},
        {"row-locator", "segment-ordinal"},
    };
    vb_puffin_blob blob = {.type = type,
                           .field_ids = &definition->field->id,
                           .field_count = 1,
                           .snapshot_id = -1,
                           .sequence_number = -1,
                           .properties = {properties, VB_COUNT(properties)}};
    VB_TRY(vb_puffin_end_blob(&blob, puffin, error));
    out->offset = blob.offset;
    out->length = blob.length;
    return VB_OK;
}

vb_status vb_index_blob_finish_file(vb_blob_ref *out, vb_puffin_writer *puffin, const char *type,
                                    int version, const vb_vector_definition *definition,
                                    const vb_buffer *bytes, vb_error *error)
{
    VB_TRY(vb_buffer_check(bytes, error));
    out->checksum = vb_hash(vb_buffer_view(bytes));
    vb_puffin_begin_blob(puffin, 0);
    VB_TRY(vb_puffin_append(puffin, vb_buffer_view(bytes), error));
    VB_TRY(vb_index_blob_end(out, puffin, type, version, definition, error));
    return vb_puffin_finish(&out->file_size, puffin, (vb_pairs){0}, error);
}
