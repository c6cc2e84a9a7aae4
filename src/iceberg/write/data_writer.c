/* One partition at a time has an open file, and its rows go straight there. Those of the others
 * wait in memory. When that is full, the partition with the most takes over the open file, so input
 * that fits in memory, or comes ordered by partition, gives the fewest files. */
#include "iceberg/write/data_writer.h"

#include "column/builder.h"
#include "iceberg/write/file_writer.h"
#include "iceberg/write/partitioner.h"

enum {
    /* Buffers double as they grow, and the open file holds a row group. */
    MEMORY_SHARE = 4,
    /* Keeps a partition's waiting rows within 32-bit offsets. */
    MAX_WAITING_BYTES = 1 << 30,
    /* A file passes its target size by at most this fraction. */
    SLICES_PER_FILE = 16,
};

typedef struct waiting_rows {
    vb_builder *builder; /* NULL until a row has to wait */
    size_t bytes;
    vb_data_files last_files; /* those that they went to at the end */
} waiting_rows;

struct vb_data_writer {
    vb_arena *arena;
    vb_data_writer_options options;
    vb_write_settings settings;
    vb_partitioner partitioner;
    VB_LIST(waiting_rows) waiting; /* by partition number */
    size_t waiting_bytes;
    size_t memory_limit;
    size_t current;      /* the partition whose rows go straight to a file */
    vb_file_writer open; /* its file, if one is started */
    vb_data_files finished;
    vb_arena scratch;
};

void vb_data_files_remove(vb_io *io, const vb_data_files *files)
{
    vb_error ignored;
    for (size_t i = 0; i < files->count; i++)
        vb_io_remove(io, files->items[i].path, &ignored);
}

static void release(void *resource)
{
    vb_data_writer *writer = resource;
    vb_file_writer_release(&writer->open);
    vb_data_files_remove(writer->options.io, &writer->finished);
    vb_arena_release(&writer->scratch);
}

vb_status vb_data_writer_new(vb_data_writer **out, vb_arena *arena,
                             const vb_data_writer_options *options, vb_error *error)
{
    vb_data_writer *writer = VB_NEW(arena, vb_data_writer);
    VB_TRY_ALLOC(writer && vb_arena_defer(arena, release, writer), error);
    writer->arena = arena;
    writer->options = *options;
    if (!options->schema)
        writer->options.schema = &options->metadata->schema->root;
    writer->memory_limit = vb_run_memory_limit(options->run) / MEMORY_SHARE;

    VB_TRY(vb_write_settings_read(&writer->settings, arena, options->metadata, error));
    vb_parquet_options *parquet = &writer->settings.parquet;
    parquet->threads = vb_run_threads(options->run);
    parquet->vector_ids = options->vector_ids;
    parquet->vector_id_count = options->vector_id_count;
    parquet->row_group_bytes = VB_CLAMP(writer->memory_limit, 1, parquet->row_group_bytes);
    VB_TRY(vb_partitioner_init(&writer->partitioner, arena, options->metadata->spec,
                               writer->options.schema, error));
    *out = writer;
    return VB_OK;
}

static vb_status start_file(vb_data_writer *writer, vb_error *error)
{
    const vb_file_request request = {
        .io = writer->options.io,
        .settings = &writer->settings,
        .content = VB_CONTENT_DATA,
        .schema = writer->options.schema,
        .spec = writer->partitioner.spec,
        .partition = writer->partitioner.partitions.items[writer->current],
    };
    return vb_file_writer_open(&writer->open, &request, error);
}

static vb_status end_file(vb_data_writer *writer, vb_error *error)
{
    if (!writer->open.parquet)
        return VB_OK;
    /* The list has room before the file exists, so that a finished file is always in it. */
    vb_data_files *files = &writer->finished;
    VB_TRY_ALLOC(vb_arena_grow(writer->arena, &files->items, &files->capacity, files->count,
                               sizeof *files->items),
                 error);
    vb_data_file *file = &files->items[files->count];
    VB_TRY(vb_file_writer_finish(file, writer->arena, &writer->open, error));
    files->count++;
    vb_file_writer_release(&writer->open);

    const vb_write_observer *observer = &writer->options.observer;
    return observer->finished ? observer->finished(observer->context, file, error) : VB_OK;
}

static vb_status write_slice(vb_data_writer *writer, const vb_column *rows, vb_error *error)
{
    vb_file_writer *open = &writer->open;
    if (!open->parquet)
        VB_TRY(start_file(writer, error));
    VB_TRY(vb_parquet_writer_append(open->parquet, rows, error));
    const vb_write_observer *observer = &writer->options.observer;
    if (observer->rows)
        VB_TRY(observer->rows(observer->context, open->file.path, open->file.record_count, rows,
                              error));
    open->file.record_count += (int64_t)rows->length;
    if (vb_parquet_writer_size(open->parquet) >= (uint64_t)writer->settings.target_file_size)
        return end_file(writer, error);
    return VB_OK;
}

/* Writes rows of the current partition. */
static vb_status write_rows(vb_data_writer *writer, const vb_column *rows, vb_error *error)
{
    const size_t row_bytes = vb_column_byte_size(rows) / VB_MAX(rows->length, 1) + 1;
    const size_t step = (size_t)writer->settings.target_file_size / SLICES_PER_FILE / row_bytes + 1;
    for (size_t first = 0; first < rows->length; first += step) {
        vb_column slice;
        VB_TRY(vb_column_slice(&slice, &writer->scratch, rows, first,
                               VB_MIN(step, rows->length - first), error));
        VB_TRY(write_slice(writer, &slice, error));
    }
    return VB_OK;
}

/* Makes `partition` the current one, and writes its waiting rows. */
static vb_status switch_to(vb_data_writer *writer, size_t partition, vb_error *error)
{
    VB_TRY(end_file(writer, error));
    writer->current = partition;
    waiting_rows *waiting = &writer->waiting.items[partition];
    writer->waiting_bytes -= waiting->bytes;
    waiting->bytes = 0;

    vb_column rows;
    vb_arena_reset(&writer->scratch);
    VB_TRY(vb_builder_finish(&rows, &writer->scratch, waiting->builder, error));
    return write_rows(writer, &rows, error);
}

static vb_status hold_rows(vb_data_writer *writer, size_t partition, const vb_column *rows,
                           size_t first, size_t count, vb_error *error)
{
    waiting_rows *waiting = &writer->waiting.items[partition];
    if (!waiting->builder)
        VB_TRY(vb_builder_new(&waiting->builder, writer->arena, writer->options.schema, error));
    vb_builder_append_rows(waiting->builder, rows, first, count);
    const size_t bytes = vb_builder_byte_size(waiting->builder) + 1;
    writer->waiting_bytes += bytes - waiting->bytes;
    waiting->bytes = bytes;
    return VB_OK;
}

/* Gives the current partition's rows, and holds back the others. */
static vb_status route_rows(vb_column *out, vb_data_writer *writer, const vb_column *rows,
                            vb_error *error)
{
    vb_grouped_rows grouped;
    VB_TRY(vb_partitioner_group(&grouped, &writer->scratch, &writer->partitioner, rows, error));
    while (writer->waiting.count < writer->partitioner.partitions.count)
        VB_TRY_ALLOC(VB_PUSH(writer->arena, &writer->waiting, (waiting_rows){0}), error);
    const size_t *starts = grouped.starts;
    for (size_t i = 0; i < writer->waiting.count; i++) {
        if (i != writer->current && starts[i] < starts[i + 1])
            VB_TRY(
                hold_rows(writer, i, &grouped.rows, starts[i], starts[i + 1] - starts[i], error));
    }
    const size_t first = starts[writer->current];
    return vb_column_slice(out, &writer->scratch, &grouped.rows, first,
                           starts[writer->current + 1] - first, error);
}

static size_t fullest_partition(const vb_data_writer *writer)
{
    size_t fullest = 0;
    for (size_t i = 1; i < writer->waiting.count; i++) {
        if (writer->waiting.items[i].bytes > writer->waiting.items[fullest].bytes)
            fullest = i;
    }
    return fullest;
}

/* Writes waiting rows while there are too many. If the input has `moved_on` from the current
 * partition, a row group's worth is enough. */
static vb_status make_room(vb_data_writer *writer, bool moved_on, vb_error *error)
{
    size_t enough = moved_on ? writer->settings.parquet.row_group_bytes : MAX_WAITING_BYTES;
    while (writer->waiting_bytes > VB_MIN(enough, writer->memory_limit)) {
        const size_t fullest = fullest_partition(writer);
        if (writer->waiting_bytes <= writer->memory_limit &&
            writer->waiting.items[fullest].bytes < enough)
            break;
        VB_TRY(switch_to(writer, fullest, error));
        enough = MAX_WAITING_BYTES;
    }
    return VB_OK;
}

vb_status vb_data_writer_append(vb_data_writer *writer, const vb_column *rows, vb_error *error)
{
    if (rows->length == 0)
        return VB_OK;
    vb_arena_reset(&writer->scratch);
    vb_column current;
    VB_TRY(route_rows(&current, writer, rows, error));
    VB_TRY(write_rows(writer, &current, error));
    return make_room(writer, current.length == 0, error);
}

/* Copies of a writer, which share its waiting rows and have their own files. */
typedef struct helper {
    vb_data_writer writer;
    vb_arena arena;
} helper;

static vb_status write_partition(void *helpers, size_t partition, size_t worker, vb_error *error)
{
    vb_data_writer *writer = &((helper *)helpers)[worker].writer;
    waiting_rows *waiting = &writer->waiting.items[partition];
    if (waiting->bytes == 0)
        return VB_OK;
    const size_t first = writer->finished.count;
    VB_TRY(switch_to(writer, partition, error));
    VB_TRY(end_file(writer, error));
    waiting->last_files = vb_data_files_from(&writer->finished, first);
    return VB_OK;
}

static void release_helper(void *resource)
{
    helper *self = resource;
    release(&self->writer);
    vb_arena_release(&self->arena);
}

static vb_status start_helpers(helper **out, vb_data_writer *writer, size_t count, vb_error *error)
{
    helper *helpers = *out = VB_NEW_ARRAY(writer->arena, helper, count);
    VB_TRY_ALLOC(helpers, error);
    for (size_t i = 0; i < count; i++) {
        helpers[i].writer = (vb_data_writer){.arena = &helpers[i].arena,
                                             .options = writer->options,
                                             .settings = writer->settings,
                                             .partitioner = writer->partitioner,
                                             .waiting = writer->waiting};
        helpers[i].writer.settings.parquet.threads =
            VB_MAX(writer->settings.parquet.threads / count, 1);
        VB_TRY_ALLOC(vb_arena_defer(writer->arena, release_helper, &helpers[i]), error);
    }
    return VB_OK;
}

static vb_status list_files(vb_data_files *out, vb_arena *arena, const vb_data_files *files,
                            const vb_field *partition_type, vb_error *error)
{
    for (size_t i = 0; i < files->count; i++) {
        vb_data_file file;
        VB_TRY(vb_data_file_copy(&file, arena, &files->items[i], partition_type, error));
        VB_TRY_ALLOC(VB_PUSH(arena, out, file), error);
    }
    return VB_OK;
}

vb_status vb_data_writer_finish(vb_data_files *out, vb_arena *arena, vb_data_writer *writer,
                                vb_error *error)
{
    VB_TRY(end_file(writer, error));
    const size_t partitions = writer->waiting_bytes ? writer->waiting.count : 0;
    const vb_run run = vb_data_writer_crew(&writer->options, partitions);
    helper *helpers;
    VB_TRY(start_helpers(&helpers, writer, (size_t)run.threads, error));
    VB_TRY(vb_run_tasks(&run, "writing partitions", partitions, write_partition, helpers, error));

    const vb_field *type = &writer->partitioner.spec->type;
    VB_TRY(list_files(out, arena, &writer->finished, type, error));
    for (size_t i = 0; i < partitions; i++)
        VB_TRY(list_files(out, arena, &writer->waiting.items[i].last_files, type, error));
    writer->finished.count = 0;
    for (int i = 0; i < run.threads; i++)
        helpers[i].writer.finished.count = 0;
    return VB_OK;
}

vb_run vb_data_writer_crew(const vb_data_writer_options *options, size_t task_count)
{
    vb_run run = options->run ? *options->run : (vb_run){0};
    const bool is_alone = task_count < 2 || options->observer.rows || options->observer.finished;
    run.threads = is_alone ? 1 : (int)VB_MIN(task_count, vb_run_threads(&run));
    return run;
}

static vb_status append_stream(vb_data_writer *writer, vb_stream *rows, vb_error *error)
{
    for (int64_t done = 0;;) {
        vb_batch *batch;
        VB_TRY(rows->next(&batch, rows, error));
        if (!batch)
            return VB_OK;
        done += (int64_t)batch->rows.length;
        const vb_status status = vb_data_writer_append(writer, &batch->rows, error);
        vb_batch_release(batch);
        VB_TRY(status);
        VB_TRY(vb_run_report(writer->options.run, "writing rows", done, 0, error));
    }
}

vb_status vb_data_files_write(vb_data_files *out, vb_arena *arena,
                              const vb_data_writer_options *options, vb_stream *rows,
                              vb_error *error)
{
    vb_data_writer_options for_rows = *options;
    for_rows.schema = rows->schema;
    vb_arena scratch = {0};
    vb_data_writer *writer;
    vb_status status = vb_data_writer_new(&writer, &scratch, &for_rows, error);
    if (status == VB_OK)
        status = append_stream(writer, rows, error);
    if (status == VB_OK)
        status = vb_data_writer_finish(out, arena, writer, error);
    vb_arena_release(&scratch);
    vb_stream_close(rows);
    return status;
}
