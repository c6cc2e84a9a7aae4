#include "iceberg/write/file_writer.h"

vb_status vb_file_writer_open(vb_file_writer *out, const vb_file_request *request, vb_error *error)
{
    *out = (vb_file_writer){
        .file = VB_EMPTY_DATA_FILE, .settings = request->settings, .spec = request->spec};
    out->file.content = request->content;
    out->file.spec_id = request->spec->id;
    out->file.partition = request->partition;
    const char *suffix = request->content == VB_CONTENT_DATA ? ".parquet" : "-deletes.parquet";
    VB_TRY(vb_write_settings_new_path(&out->file.path, &out->arena, request->settings,
                                      request->spec, request->partition, suffix, error));
    VB_TRY(vb_io_create(&out->output, request->io, out->file.path, error));
    return vb_parquet_writer_new(&out->parquet, out->output, request->schema,
                                 &request->settings->parquet, error);
}

static vb_status describe_columns(vb_file_writer *writer, const vb_parquet_summary *summary,
                                  vb_error *error)
{
    vb_column_metrics *metrics =
        VB_NEW_ARRAY(&writer->arena, vb_column_metrics, summary->leaf_count);
    VB_TRY_ALLOC(metrics, error);
    writer->file.metrics = metrics;
    for (size_t i = 0; i < summary->leaf_count; i++) {
        const vb_parquet_leaf_summary *leaf = &summary->leaves[i];
        const vb_metrics_mode mode = vb_write_settings_metrics(writer->settings, leaf->field->id);
        if (!mode.counts)
            continue;
        vb_bounds bounds = leaf->bounds;
        if (!mode.bounds)
            bounds.lower = bounds.upper = VB_NULL_VALUE;
        VB_TRY(vb_column_metrics_make(&metrics[writer->file.metric_count++], &writer->arena,
                                      leaf->field, &bounds, leaf->size, mode.truncate, error));
    }
    return VB_OK;
}

vb_status vb_file_writer_finish(vb_data_file *out, vb_arena *arena, vb_file_writer *writer,
                                vb_error *error)
{
    vb_parquet_summary summary;
    VB_TRY(vb_parquet_writer_finish(&summary, &writer->arena, writer->parquet, error));
    writer->file.record_count = summary.row_count;
    writer->file.size = summary.file_size;
    writer->file.split_offsets = summary.split_offsets;
    writer->file.split_offset_count = summary.group_count;
    VB_TRY(describe_columns(writer, &summary, error));
    VB_TRY(vb_data_file_copy(out, arena, &writer->file, &writer->spec->type, error));

    vb_output *output = writer->output;
    writer->output = NULL;
    return vb_output_finish(output, error);
}

void vb_file_writer_release(vb_file_writer *writer)
{
    vb_parquet_writer_release(writer->parquet);
    vb_output_discard(writer->output);
    vb_arena_release(&writer->arena);
    *writer = (vb_file_writer){0};
}
