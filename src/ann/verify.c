/* Reading every unit of a segment, which checks it. */
#include "ann/segment.h"

enum {
    TASK_SIZE = 4 << 20,
};

typedef struct inspection {
    const vb_ann_segment *segment;
    bool keep;
    size_t tasks;
} inspection;

/* The units that start in a range of bytes. */
static vb_status read_units(vb_unit_reader reading, uint64_t start, uint64_t end, vb_error *error)
{
    const vb_ann_segment *segment = reading.segment;
    uint64_t page_size = VB_PAGE_RECORDS * vb_record_size(segment->model);
    uint64_t records_end = segment->footer.rows * vb_record_size(segment->model);
    const uint8_t *unit;
    for (size_t page = vb_divide_up(start, page_size); page * page_size < VB_MIN(end, records_end);
         page++)
        VB_TRY(vb_read_page(&unit, reading, page, error));
    const vb_ordinal_run *runs;
    if (start <= records_end && records_end < end)
        VB_TRY(vb_read_runs(&runs, reading, error));
    for (size_t cell = 0; end > records_end && cell < segment->model->cells.count; cell++)
        if (segment->lists[cell].entries && segment->offsets[cell] - start < end - start)
            VB_TRY(vb_read_list(&unit, reading, cell, error));
    return VB_OK;
}

static vb_status verify_task(void *context, size_t task, size_t worker, vb_error *error)
{
    (void)worker;
    const inspection *job = context;
    uint64_t share = vb_divide_up(job->segment->source.size, job->tasks);
    vb_buffer memory = {0};
    vb_staging staging = {.reads_ahead = true};
    vb_status status = read_units((vb_unit_reader){job->segment, &memory, job->keep, &staging},
                                  task * share, (task + 1) * share, error);
    vb_staging_release(&staging);
    vb_buffer_release(&memory);
    return status;
}

/* A slow source is read far ahead instead, which each task would do again. */
vb_status vb_ann_segment_verify(const vb_ann_segment *segment, bool keep, const vb_run *run,
                                vb_error *error)
{
    const vb_ann_source *source = &segment->source;
    inspection job = {segment, keep, source->read_many ? 1 : vb_divide_up(source->size, TASK_SIZE)};
    return vb_run_tasks(&(vb_run){.threads = (int)vb_run_threads(run)}, "", job.tasks, verify_task,
                        &job, error);
}
