/* The rows are cut into parts, a row group each, which are read ahead in rounds. A round runs
 * within one call for a batch, so no thread outlives that call. Rounds start small and grow, so
 * that a limit, or a reader that stops early, pays for few rows that it never takes. A
 * round ends for all threads at once, when together they have read enough. */
#include "iceberg/scan/scan.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/shared.h"
#include "column/depot.h"
#include "iceberg/scan/select.h"

enum {
    MOST_PARTS = 64, /* in a round; each may keep a file open */
    ROUND_GROWTH = 4,
    FIRST_BYTES = 1 << 20,       /* that each thread reads in a round */
    ENOUGH_BYTES = 16 << 20,     /* the same, once rounds have grown */
    MOST_BYTES = 64 << 20,       /* that wait for their turn, for each thread */
    REMOTE_THREADS = 16,         /* they mostly wait */
    LONGEST_SILENCE = 100000000, /* nanoseconds */
};

typedef struct open_file {
    vb_shared shared;
    vb_selection selection;
    vb_file_reader reader;
} open_file;

typedef struct part {
    struct part *next;
    const vb_planned_file *planned;
    open_file *file; /* NULL until the file's first part has opened it, and once this one is read */
    size_t group;
    size_t groups_unlisted; /* those after it in the file, which are yet to become parts */
    vb_arena reading;
    vb_file_rows *rows;
    vb_arena arena;
    VB_LIST(vb_batch *) batches;
    size_t taken;
    size_t byte_size; /* of the batches not taken */
    bool is_read;
    vb_error failure; /* reported when its turn comes */
} part;

typedef struct scan_stream {
    vb_stream stream;
    vb_arena arena;
    const vb_plan *plan;
    const vb_expr *filter;
    vb_field projection;
    vb_run run;
    int64_t rows_left;
    size_t next_file;
    part *first;

    part *round[MOST_PARTS];
    size_t part_limit;
    size_t share;            /* of the bytes that may wait, for each thread */
    size_t round_share;      /* of those that a round reads */
    size_t pause_size;       /* the `byte_size` at which this round ends */
    atomic_size_t byte_size; /* of the batches not taken */
    vb_depot *depots;        /* one for each thread */
    atomic_bool is_remote;
} scan_stream;

/* ---- One part, on any thread ---- */

static void stop_reading(part *self)
{
    vb_arena_release(&self->reading);
    vb_shared_release(self->file);
    self->file = NULL;
    self->rows = NULL;
}

static vb_status open_its_file(part *self, scan_stream *scan, vb_error *error)
{
    open_file *file = self->file = VB_NEW_SHARED(open_file);
    VB_TRY_ALLOC(file, error);
    VB_TRY(vb_select_and_open(&file->selection, &file->reader, &file->shared.arena, scan->plan,
                              self->planned, scan->filter, error));
    if (file->reader.file && file->reader.file->is_remote)
        scan->is_remote = true;
    self->is_read = file->selection.count == 0;
    if (!self->is_read)
        self->groups_unlisted = vb_file_reader_group_count(&file->reader) - 1;
    return VB_OK;
}

static vb_status read_batch(part *self, scan_stream *scan, vb_depot *depot, vb_error *error)
{
    vb_batch *batch;
    int64_t first_row;
    VB_TRY(vb_file_rows_next(&batch, &first_row, self->rows, error));
    self->is_read = !batch;
    if (!batch)
        return VB_OK;
    if (depot)
        VB_TRY(vb_depot_move(&batch, depot, error));
    if (!VB_PUSH(&self->arena, &self->batches, batch)) {
        vb_batch_release(batch);
        return VB_FAIL_MEMORY(error);
    }
    size_t size = vb_column_byte_size(&batch->rows);
    self->byte_size += size;
    scan->byte_size += size;
    return VB_OK;
}

/* The first part always gets a batch, as the reader waits for that. */
static bool has_room(const part *self, const scan_stream *scan)
{
    if (self == scan->first)
        return self->batches.count == 0 || scan->byte_size < scan->pause_size;
    return self->byte_size < scan->share &&
           scan->byte_size < VB_MIN(scan->pause_size, scan->share * (size_t)scan->run.threads);
}

static vb_status read_ahead(part *self, scan_stream *scan, vb_depot *depot, vb_error *error)
{
    if (!self->file)
        VB_TRY(open_its_file(self, scan, error));
    if (!self->is_read && !self->rows) {
        VB_TRY(vb_file_rows_open(&self->rows, &self->reading, &self->file->reader,
                                 &scan->projection, self->file->selection.bits, error));
        vb_file_rows_keep_to_group(self->rows, self->group);
        vb_file_rows_keep_to_selection(self->rows);
    }
    while (!self->is_read && has_room(self, scan))
        VB_TRY(read_batch(self, scan, depot, error));
    return VB_OK;
}

static vb_status run_part(void *context, size_t task, size_t worker, vb_error *error)
{
    (void)error;
    scan_stream *scan = context;
    part *self = scan->round[task];
    /* Each thread may take one part however large, or small ones until enough rows wait. */
    size_t threads = (size_t)scan->run.threads;
    if (!has_room(self, scan) ||
        (task >= threads && scan->byte_size >= scan->round_share * threads))
        return VB_OK;
    /* The further threads of a remote scan mostly wait, and would each leave a slab unfilled. */
    vb_depot *depot = worker < threads ? &scan->depots[worker] : NULL;
    vb_error failure;
    if (read_ahead(self, scan, depot, &failure) != VB_OK) {
        self->failure = failure;
        self->is_read = true;
    }
    if (self->is_read && !self->groups_unlisted)
        stop_reading(self);
    return VB_OK;
}

/* ---- Rounds ---- */

static vb_status insert_part(part **link, const vb_planned_file *planned, vb_error *error)
{
    part *added = calloc(1, sizeof *added);
    VB_TRY_ALLOC(added, error);
    added->next = *link;
    added->planned = planned;
    *link = added;
    return VB_OK;
}

static vb_status list_next_group(part *self, vb_error *error)
{
    VB_TRY(insert_part(&self->next, self->planned, error));
    self->next->file = vb_shared_retain(self->file);
    self->next->group = self->group + 1;
    self->next->groups_unlisted = self->groups_unlisted - 1;
    self->groups_unlisted = 0;
    if (self->is_read)
        stop_reading(self);
    return VB_OK;
}

static vb_status list_next_file(part **link, scan_stream *scan, vb_error *error)
{
    while (!*link && scan->next_file < scan->plan->file_count) {
        const vb_planned_file *file = &scan->plan->files[scan->next_file];
        if (vb_judge_file(file->data, file->spec, scan->filter) != VB_MATCHES_NONE)
            VB_TRY(insert_part(link, file, error));
        scan->next_file++;
    }
    return VB_OK;
}

static vb_status run_round(scan_stream *scan, vb_error *error)
{
    size_t count = 0;
    part **link = &scan->first;
    for (size_t listed = 0; *link && listed < scan->part_limit; listed++) {
        part *next = *link;
        if (next->groups_unlisted)
            VB_TRY(list_next_group(next, error));
        if (!next->is_read)
            scan->round[count++] = next;
        link = &next->next;
        VB_TRY(list_next_file(link, scan, error));
    }
    vb_run run = scan->run;
    run.threads = scan->is_remote ? VB_MAX(run.threads, REMOTE_THREADS) : run.threads;
    scan->pause_size = scan->byte_size + scan->round_share * (size_t)scan->run.threads;
    VB_TRY(vb_run_tasks(&run, "scanning", count, run_part, scan, error));
    scan->round_share = VB_MIN(scan->round_share * ROUND_GROWTH, VB_MIN(scan->share, ENOUGH_BYTES));
    scan->part_limit = VB_MIN(scan->part_limit * ROUND_GROWTH, MOST_PARTS);
    return VB_OK;
}

static void drop_first_part(scan_stream *scan)
{
    part *self = scan->first;
    scan->first = self->next;
    stop_reading(self);
    for (size_t i = self->taken; i < self->batches.count; i++)
        vb_batch_release(self->batches.items[i]);
    vb_arena_release(&self->arena);
    free(self);
}

/* ---- The stream ---- */

static vb_status take_batch(vb_batch **out, scan_stream *scan, vb_error *error)
{
    part *self = scan->first;
    vb_batch *batch = self->batches.items[self->taken++];
    if (self->taken == self->batches.count)
        self->taken = self->batches.count = 0;
    vb_column rows = batch->rows;
    size_t size = vb_column_byte_size(&rows);
    self->byte_size -= size;
    scan->byte_size -= size;
    size_t count = VB_MIN(rows.length, (size_t)scan->rows_left);
    scan->rows_left -= (int64_t)count;
    return vb_batch_deliver(
        out, batch,
        count < rows.length ? vb_column_slice(&batch->rows, &batch->arena, &rows, 0, count, error)
                            : VB_OK);
}

static vb_status empty_batch(vb_batch **out, const scan_stream *scan, vb_error *error)
{
    vb_batch *batch = vb_batch_new();
    VB_TRY_ALLOC(batch, error);
    return vb_batch_deliver(
        out, batch,
        vb_column_repeat(&batch->rows, &batch->arena, &scan->projection, VB_NULL_VALUE, 0, error));
}

static vb_status next(vb_batch **out, vb_stream *stream, vb_error *error)
{
    scan_stream *scan = (scan_stream *)stream;
    int64_t deadline = vb_clock_steady_ns() + LONGEST_SILENCE;
    for (*out = NULL; scan->rows_left > 0;) {
        VB_TRY(list_next_file(&scan->first, scan, error));
        part *first = scan->first;
        if (!first)
            break;
        if (first->batches.count)
            return take_batch(out, scan, error);
        if (first->failure.status != VB_OK) {
            *error = first->failure;
            return vb_failure(error);
        }
        if (first->groups_unlisted)
            VB_TRY(list_next_group(first, error));
        if (first->is_read)
            drop_first_part(scan);
        else if (vb_clock_steady_ns() > deadline)
            return empty_batch(out, scan, error);
        else
            VB_TRY(run_round(scan, error));
    }
    return VB_OK;
}

static void close_stream(vb_stream *stream)
{
    scan_stream *scan = (scan_stream *)stream;
    while (scan->first)
        drop_first_part(scan);
    for (int i = 0; scan->depots && i < scan->run.threads; i++)
        vb_depot_release(&scan->depots[i]);
    vb_plan_release(scan->plan);
    vb_arena_release(&scan->arena);
    free(scan);
}

static vb_status start(scan_stream *scan, vb_names columns, vb_error *error)
{
    size_t threads = (size_t)scan->run.threads;
    scan->share = VB_CLAMP(scan->run.memory_limit / 4 / threads, FIRST_BYTES, MOST_BYTES);
    VB_TRY_ALLOC(scan->depots = VB_NEW_ARRAY(&scan->arena, vb_depot, threads), error);
    for (size_t i = 0; i < threads; i++)
        scan->depots[i] = vb_depot_within(scan->run.memory_limit, threads);
    return vb_projection_of_names(&scan->projection, &scan->arena, &scan->plan->schema->root,
                                  columns, error);
}

vb_status vb_scan_open(vb_stream **out, const vb_scan_request *request, vb_error *error)
{
    scan_stream *scan = malloc(sizeof *scan);
    if (!scan) {
        if (request->keep)
            vb_arena_release(request->keep);
        return VB_FAIL_MEMORY(error);
    }
    *scan = (scan_stream){.stream = {&scan->projection, next, close_stream, NULL},
                          .plan = vb_plan_retain(request->plan),
                          .filter = request->filter,
                          .run = {.threads = (int)vb_run_threads(request->run),
                                  .memory_limit = vb_run_memory_limit(request->run)},
                          .rows_left = request->limited ? request->limit : INT64_MAX,
                          .part_limit = request->limited ? 1 : MOST_PARTS,
                          .round_share = FIRST_BYTES};
    if (request->keep)
        vb_arena_absorb(&scan->arena, request->keep);
    return vb_stream_deliver(out, &scan->stream, start(scan, request->columns, error));
}
