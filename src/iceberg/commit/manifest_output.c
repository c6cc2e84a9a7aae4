#include "iceberg/commit/manifest_output.h"

#include <inttypes.h>

#include "base/random.h"

static vb_status find_spec(const vb_partition_spec **out, const vb_metadata *metadata, int32_t id,
                           vb_error *error)
{
    *out = vb_metadata_spec(metadata, id);
    if (!*out)
        return VB_FAIL(error, VB_CONFLICT, "%s has no partition spec %" PRId32, metadata->file, id);
    return VB_OK;
}

vb_status vb_manifest_target_size(int64_t *out, const vb_metadata *metadata, vb_error *error)
{
    return vb_properties_integer(out, &metadata->properties, "commit.manifest.target-size-bytes",
                                 8 << 20, error);
}

vb_status vb_manifest_visit_whole(vb_io *io, const vb_metadata *metadata,
                                  const vb_manifest *manifest, vb_manifest_entry_fn visit,
                                  void *context, vb_error *error)
{
    const vb_partition_spec *spec;
    VB_TRY(find_spec(&spec, metadata, manifest->spec_id, error));
    const vb_manifest_read_options options = {.partition_type = &spec->type};
    return vb_manifest_visit(io, manifest, &options, visit, context, error);
}

static const char *json_text(vb_arena *arena, const json_t *json)
{
    vb_buffer text = {0};
    vb_json_write(&text, json);
    return vb_buffer_finish(&text, arena);
}

static vb_status start_manifest(vb_manifest_series *series, vb_error *error)
{
    const vb_metadata *metadata = series->output->metadata;
    const vb_partition_spec *spec;
    VB_TRY(find_spec(&spec, metadata, series->spec_id, error));
    VB_TRY(vb_partition_spec_check_known(spec, error));
    VB_TRY(vb_manifest_target_size(&series->target_size, metadata, error));
    vb_manifest_header *header = VB_NEW(&series->scratch, vb_manifest_header);
    VB_TRY_ALLOC(header, error);
    *header = (vb_manifest_header){
        .format_version = metadata->format_version,
        .content = series->content,
        .snapshot_id = series->output->snapshot_id,
        .schema_id = metadata->schema->id,
        .schema_json = json_text(&series->scratch, metadata->schema->json),
        .spec_id = spec->id,
        .spec_fields_json = json_text(&series->scratch, spec->json),
        .partition_type = &spec->type,
    };
    VB_TRY_ALLOC(header->schema_json && header->spec_fields_json, error);
    return vb_manifest_writer_new(&series->writer, &series->scratch, header, error);
}

vb_status vb_manifest_series_add(vb_manifest_series *series, const vb_manifest_entry *entry,
                                 vb_error *error)
{
    if (!series->writer)
        VB_TRY(start_manifest(series, error));
    VB_TRY(vb_manifest_writer_add(series->writer, entry, error));
    if ((int64_t)vb_manifest_writer_size(series->writer) < series->target_size)
        return VB_OK;
    return vb_manifest_series_flush(series, error);
}

vb_status vb_manifest_series_flush(vb_manifest_series *series, vb_error *error)
{
    if (!series->writer)
        return VB_OK;
    vb_manifest_output *output = series->output;
    char uuid[VB_UUID_TEXT_SIZE];
    VB_TRY(vb_random_uuid(uuid, error));
    const char *folder = vb_metadata_folder(&series->scratch, output->metadata);
    VB_TRY_ALLOC(folder, error);
    const char *path =
        vb_arena_format(output->arena, "%s/%s-m%zu.avro", folder, uuid, output->written.count);
    VB_TRY_ALLOC(path && VB_PUSH(output->arena, &output->written, path), error);

    vb_manifest manifest;
    VB_TRY(vb_manifest_writer_finish(&manifest, output->arena, series->writer, &output->files->io,
                                     path, error));
    VB_TRY_ALLOC(VB_PUSH(output->arena, series->manifests, manifest), error);
    series->writer = NULL;
    vb_arena_reset(&series->scratch);
    return VB_OK;
}

static bool is_listed(const vb_manifests *manifests, const char *path)
{
    for (size_t i = 0; i < manifests->count; i++) {
        if (strcmp(manifests->items[i].path, path) == 0)
            return true;
    }
    return false;
}

void vb_manifest_output_clean(const vb_manifest_output *output, const vb_manifests *kept)
{
    vb_error ignored;
    for (size_t i = 0; i < output->written.count; i++) {
        if (!is_listed(kept, output->written.items[i]))
            vb_io_remove(output->io, output->written.items[i], &ignored);
    }
}
