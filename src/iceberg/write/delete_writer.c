#include "iceberg/write/delete_writer.h"

#include <inttypes.h>

#include "base/run_arena.h"
#include "iceberg/scan/deletes.h"
#include "iceberg/scan/deletion_vector.h"
#include "iceberg/scan/metadata_columns.h"
#include "iceberg/write/file_writer.h"
#include "puffin/writer.h"

enum {
    POSITIONS_PER_BATCH = 4096,
};

static vb_field position_fields[] = {
    {.name = "file_path", .id = VB_DELETED_PATH_ID, .required = true, .kind = VB_KIND_STRING},
    {.name = "pos", .id = VB_DELETED_POSITION_ID, .required = true, .kind = VB_KIND_LONG},
};
static const vb_field position_schema = {.id = VB_NO_FIELD_ID,
                                         .required = true,
                                         .kind = VB_KIND_STRUCT,
                                         .children = position_fields,
                                         .child_count = VB_COUNT(position_fields)};

typedef struct delete_job {
    const vb_data_writer_options *options;
    vb_write_settings settings;
    const vb_picks *remaining;
    vb_data_file *files; /* one for each pick; a path is set once its file is whole */
} delete_job;

bool vb_deletes_only_from(const vb_data_file *deletes, const vb_data_file *file)
{
    if (deletes->content != VB_CONTENT_POSITION_DELETES)
        return false;
    if (deletes->referenced_data_file)
        return strcmp(deletes->referenced_data_file, file->path) == 0;
    const vb_column_metrics *paths = vb_data_file_metrics(deletes, VB_DELETED_PATH_ID);
    const vb_bytes path = vb_bytes_of_text(file->path);
    return paths && vb_bytes_equal(paths->lower, path) && vb_bytes_equal(paths->upper, path);
}

static vb_status deleted_rows(vb_selection *out, vb_arena *arena, const vb_pick *remaining,
                              vb_error *error)
{
    vb_pick deleted = vb_pick_all(remaining->file);
    VB_TRY(vb_pick_drop(&deleted, arena, remaining->rows, error));
    *out = deleted.rows;
    return VB_OK;
}

static vb_status append_positions(vb_file_writer *writer, const vb_pick *remaining, vb_error *error)
{
    const vb_data_file *data = remaining->file->data;
    vb_selection deleted;
    VB_TRY(deleted_rows(&deleted, &writer->arena, remaining, error));
    const size_t batch_size = VB_MIN((size_t)deleted.count, (size_t)POSITIONS_PER_BATCH);
    int64_t *positions = vb_arena_alloc(&writer->arena, batch_size, sizeof *positions);
    VB_TRY_ALLOC(positions, error);
    vb_column columns[] = {{0}, {.field = &position_fields[1], .values = positions}};
    VB_TRY(vb_column_repeat(&columns[0], &writer->arena, &position_fields[0],
                            (vb_value){.bytes = vb_bytes_of_text(data->path)}, batch_size, error));

    size_t next = 0;
    for (size_t left = (size_t)deleted.count; left > 0;) {
        const vb_column rows = {&position_schema, VB_MIN(left, batch_size), .children = columns};
        for (size_t i = 0; i < rows.length; i++) {
            next = vb_bits_next(deleted.bits, next, (size_t)data->record_count);
            positions[i] = (int64_t)next++;
        }
        columns[0].length = columns[1].length = rows.length;
        VB_TRY(vb_parquet_writer_append(writer->parquet, &rows, error));
        left -= rows.length;
    }
    return VB_OK;
}

static vb_status write_position_file(void *context, size_t task, size_t worker, vb_arena *arena,
                                     vb_error *error)
{
    (void)worker;
    const delete_job *job = context;
    const vb_pick *remaining = &job->remaining->items[task];
    const vb_file_request request = {
        .io = job->options->io,
        .settings = &job->settings,
        .content = VB_CONTENT_POSITION_DELETES,
        .schema = &position_schema,
        .spec = remaining->file->spec,
        .partition = remaining->file->data->partition,
    };
    vb_file_writer writer;
    vb_data_file file;
    vb_status status = vb_file_writer_open(&writer, &request, error);
    writer.file.referenced_data_file = remaining->file->data->path;
    if (status == VB_OK)
        status = append_positions(&writer, remaining, error);
    if (status == VB_OK)
        status = vb_file_writer_finish(&file, arena, &writer, error);
    if (status == VB_OK)
        job->files[task] = file;
    vb_file_writer_release(&writer);
    return status;
}

/* Describes the vector in `out`, but for the Puffin file's path and size. */
static vb_status add_vector(vb_data_file *out, vb_arena *scratch, vb_puffin_writer *puffin,
                            const vb_pick *remaining, vb_error *error)
{
    const vb_data_file *data = remaining->file->data;
    vb_selection deleted;
    VB_TRY(deleted_rows(&deleted, scratch, remaining, error));
    vb_buffer *bytes = vb_buffer_new(scratch);
    const vb_pair properties[] = {
        {"referenced-data-file", data->path},
        {"cardinality", vb_arena_format(scratch, "%" PRId64, deleted.count)},
    };
    VB_TRY_ALLOC(bytes && properties[1].value, error);
    vb_deletion_vector_write(bytes, deleted.bits, (size_t)data->record_count);
    VB_TRY(vb_buffer_check(bytes, error));
    vb_puffin_blob blob = {.type = VB_DELETION_VECTOR_BLOB,
                           .field_ids = &(int32_t){VB_POSITION_COLUMN_ID},
                           .field_count = 1,
                           .snapshot_id = -1,
                           .sequence_number = -1,
                           .properties = {properties, VB_COUNT(properties)}};
    VB_TRY(vb_puffin_add_blob(&blob, puffin, vb_buffer_view(bytes), error));

    *out = VB_EMPTY_DATA_FILE;
    out->content = VB_CONTENT_POSITION_DELETES;
    out->format = VB_FILE_PUFFIN;
    out->spec_id = data->spec_id;
    out->partition = data->partition;
    out->record_count = deleted.count;
    out->referenced_data_file = data->path;
    out->content_offset = (int64_t)blob.offset;
    out->content_size = (int64_t)blob.length;
    return VB_OK;
}

static vb_status write_vectors(delete_job *job, vb_arena *arena, vb_error *error)
{
    const char *path;
    vb_puffin_writer *puffin;
    VB_TRY(vb_write_settings_new_path(&path, arena, &job->settings, NULL, NULL, "-deletes.puffin",
                                      error));
    VB_TRY(vb_puffin_writer_new(&puffin, arena, job->options->io, path, error));
    for (size_t i = 0; i < job->remaining->count; i++) {
        vb_arena scratch = {0};
        const vb_status status =
            add_vector(&job->files[i], &scratch, puffin, &job->remaining->items[i], error);
        vb_arena_release(&scratch);
        VB_TRY(status);
    }
    uint64_t size;
    VB_TRY(vb_puffin_finish(&size, puffin, (vb_pairs){0}, error));
    for (size_t i = 0; i < job->remaining->count; i++) {
        job->files[i].path = path;
        job->files[i].size = (int64_t)size;
    }
    return VB_OK;
}

static vb_status write_all(vb_data_files *out, vb_arena *arena, vb_arena *scratch, delete_job *job,
                           vb_error *error)
{
    const vb_metadata *metadata = job->options->metadata;
    VB_TRY(vb_write_settings_read(&job->settings, scratch, metadata, error));
    if (metadata->format_version >= 3)
        VB_TRY(write_vectors(job, scratch, error));
    else
        VB_TRY(vb_run_tasks_into(scratch, job->options->run, "writing deletes",
                                 job->remaining->count, write_position_file, job, error));
    for (size_t i = 0; i < job->remaining->count; i++) {
        vb_data_file file;
        VB_TRY(vb_data_file_copy(&file, arena, &job->files[i],
                                 &job->remaining->items[i].file->spec->type, error));
        VB_TRY_ALLOC(VB_PUSH(arena, out, file), error);
    }
    return VB_OK;
}

vb_status vb_delete_files_write(vb_data_files *out, vb_arena *arena,
                                const vb_data_writer_options *options, const vb_picks *remaining,
                                vb_error *error)
{
    if (remaining->count == 0)
        return VB_OK;
    vb_arena scratch = {0};
    delete_job job = {.options = options,
                      .remaining = remaining,
                      .files = VB_NEW_ARRAY(&scratch, vb_data_file, remaining->count)};
    VB_TRY_ALLOC(job.files, error);
    const vb_status status = write_all(out, arena, &scratch, &job, error);
    for (size_t i = 0; status != VB_OK && i < remaining->count; i++) {
        if (job.files[i].path)
            vb_data_files_remove(options->io, &(vb_data_files){&job.files[i], 1, 1});
    }
    vb_arena_release(&scratch);
    return status;
}
