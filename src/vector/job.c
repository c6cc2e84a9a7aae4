#include "vector/job.h"

#include "base/map.h"
#include "base/random.h"
#include "vector/model_writer.h"
#include "vector/policy.h"
#include "vector/segment_writer.h"
#include "vector/survey.h"

typedef struct planner {
    vb_index_job *job;
    vb_arena *arena;
    const vb_index_job_options *options;
    vb_survey survey;
    vb_index_entry sound;                 /* the segments that can be read and serve a file */
    const vb_surveyed_segment **surveyed; /* for each of those */
    bool *is_served;   /* for each file: by one of those, which stays or is merged */
    vb_map open_tasks; /* by partition: the one that is gathering files to encode */
} planner;

/* A store that is failing may come back, so it is no reason to build anything again. */
static vb_status check_readable(const vb_problem *problem, vb_error *error)
{
    return problem->status == VB_IO ? VB_FAIL(error, VB_IO, "%s", problem->text) : VB_OK;
}

static vb_status check_model(planner *self, vb_error *error)
{
    const vb_model *model = NULL;
    vb_problem problem = {0};
    if (self->sound.model.type)
        VB_TRY(vb_problem_note(&problem, self->arena,
                               vb_model_open(&model, self->job->files->store, &self->sound.model,
                                             &self->job->edit.definition, error),
                               error));
    vb_shared_release(model);
    if (problem.text)
        self->sound.model = (vb_model_entry){0};
    return check_readable(&problem, error);
}

static vb_status drop(planner *self, const vb_segment_entry *segment, vb_error *error)
{
    VB_TRY_ALLOC(VB_PUSH(self->arena, &self->job->edit.inputs, vb_segment_name(segment)), error);
    return VB_OK;
}

static void mark_served(planner *self, const vb_surveyed_segment *surveyed, bool is_served)
{
    for (size_t i = 0; i < surveyed->segment->files.count; i++) {
        if (surveyed->live_files[i] != VB_NOT_SERVED)
            self->is_served[surveyed->live_files[i]] = is_served;
    }
}

static vb_status take_stock(planner *self, vb_error *error)
{
    vb_index_job *job = self->job;
    const vb_plan *plan = job->plan;
    const vb_binding binding = vb_binding_to_carry(plan->metadata, plan->snapshot);
    const vb_survey_options options = {
        .store = job->files->store,
        .definition = &job->edit.definition,
        .run = job->run,
        .depth = self->options->allowance == VB_ANY_EFFORT ? VB_SURVEY_VERIFY : VB_SURVEY_OPEN};
    VB_TRY(vb_survey_plan(&self->survey, self->arena, plan, binding, &options, error));
    VB_TRY(check_readable(&self->survey.problem, error));
    job->binds_again = !self->survey.problem.text && binding.declared_by != plan->snapshot;

    self->sound.model = self->survey.model;
    self->is_served = VB_NEW_ARRAY(self->arena, bool, plan->file_count);
    self->surveyed =
        VB_NEW_ARRAY(self->arena, const vb_surveyed_segment *, self->survey.segment_count);
    VB_TRY_ALLOC(self->is_served && self->surveyed, error);
    for (size_t i = 0; i < self->survey.segment_count; i++) {
        const vb_surveyed_segment *surveyed = &self->survey.segments[i];
        VB_TRY(check_readable(&surveyed->problem, error));
        job->lost_segments += surveyed->problem.status != VB_OK;
        if (surveyed->problem.status != VB_OK || surveyed->entry.served_files == 0) {
            VB_TRY(drop(self, &surveyed->entry, error));
            continue;
        }
        self->surveyed[self->sound.segments.count] = surveyed;
        VB_TRY_ALLOC(VB_PUSH(self->arena, &self->sound.segments, surveyed->entry), error);
        mark_served(self, surveyed, true);
    }
    return check_model(self, error);
}

static vb_status add_file(vb_index_task *task, vb_arena *arena, const vb_planned_file *file,
                          vb_error *error)
{
    task->rows += file->data->record_count;
    VB_TRY_ALLOC(VB_PUSH(arena, &task->paths, file->data->path), error);
    return VB_OK;
}

static vb_status plan_encoding(planner *self, const vb_planned_file *file, vb_error *error)
{
    vb_index_job *job = self->job;
    const char *partition;
    VB_TRY(vb_segment_partition(&partition, self->arena, &job->edit.definition, file->spec,
                                file->data, error));
    vb_map_entry *open = vb_map_entry_for(&self->open_tasks, self->arena,
                                          vb_bytes_of_text(partition ? partition : ""));
    VB_TRY_ALLOC(open, error);
    int64_t full = self->options->task_rows > 0
                       ? VB_MIN(self->options->task_rows, VB_FULL_SEGMENT_ROWS)
                       : VB_FULL_SEGMENT_ROWS;
    if (open->number == 0 || job->tasks.items[open->number - 1].rows >= full) {
        const vb_index_task task = {.model = self->sound.model, .partition = partition};
        VB_TRY_ALLOC(VB_PUSH(self->arena, &job->tasks, task), error);
        open->number = (int64_t)job->tasks.count;
    }
    return add_file(&job->tasks.items[open->number - 1], self->arena, file, error);
}

static vb_status plan_merging(vb_index_task *task, planner *self, const vb_surveyed_segment *input,
                              vb_error *error)
{
    task->partition = input->entry.partition;
    VB_TRY_ALLOC(VB_PUSH(self->arena, &task->inputs, input->entry), error);
    for (size_t i = 0; i < input->segment->files.count; i++) {
        if (input->live_files[i] != VB_NOT_SERVED)
            VB_TRY(
                add_file(task, self->arena, &self->job->plan->files[input->live_files[i]], error));
    }
    return VB_OK;
}

static vb_status plan_tasks(planner *self, const vb_due *due, vb_error *error)
{
    vb_index_job *job = self->job;
    if (!job->retrain && !due->encodes)
        memset(self->is_served, true, job->plan->file_count);
    for (size_t fate = VB_FIRST_MERGE; !job->retrain && fate < due->fate_end; fate++)
        VB_TRY_ALLOC(VB_PUSH(self->arena, &job->tasks, (vb_index_task){.model = self->sound.model}),
                     error);
    for (size_t i = 0; i < self->sound.segments.count; i++) {
        size_t fate = job->retrain ? VB_SEGMENT_IS_ENCODED_AGAIN : due->fates[i];
        if (fate == VB_SEGMENT_STAYS)
            continue;
        VB_TRY(drop(self, &self->sound.segments.items[i], error));
        if (fate == VB_SEGMENT_IS_ENCODED_AGAIN)
            mark_served(self, self->surveyed[i], false);
        else
            VB_TRY(plan_merging(&job->tasks.items[fate - VB_FIRST_MERGE], self, self->surveyed[i],
                                error));
    }
    for (size_t i = 0; i < job->plan->file_count; i++) {
        if (!self->is_served[i])
            VB_TRY(plan_encoding(self, &job->plan->files[i], error));
    }
    return VB_OK;
}

vb_status vb_index_job_plan(vb_index_job *out, vb_arena *arena, const vb_plan *plan,
                            const vb_index_job_options *options, vb_error *error)
{
    *out = (vb_index_job){.plan = plan,
                          .run = options->run,
                          .edit = {.definition = options->definition, .creates = options->creates}};
    VB_TRY(vb_new_files_of(&out->files, arena, plan->io, plan->metadata, error));
    if (options->creates) {
        char *generation = vb_arena_alloc(arena, VB_UUID_TEXT_SIZE, 1);
        VB_TRY_ALLOC(generation, error);
        VB_TRY(vb_random_uuid(generation, error));
        out->edit.definition.generation = generation;
    }

    planner self = {.job = out, .arena = arena, .options = options};
    VB_TRY(take_stock(&self, error));
    int64_t unserved_rows = 0;
    for (size_t i = 0; i < plan->file_count; i++)
        unserved_rows += self.is_served[i] ? 0 : plan->files[i].data->record_count;
    vb_due due;
    VB_TRY(vb_index_due(&due, arena, &self.sound, unserved_rows, options->allowance, error));
    out->retrain = options->retrain ? options->retrain : due.retrain;
    out->edit.replaces_model = out->retrain && self.survey.model.type;
    return plan_tasks(&self, &due, error);
}

vb_status vb_index_job_train(vb_index_job *job, vb_error *error)
{
    vb_index_edit *edit = &job->edit;
    edit->replaces_model = job->retrain != NULL;
    if (!job->retrain || job->tasks.count == 0)
        return VB_OK;
    VB_TRY(vb_model_train(&edit->new_model, job->files, &edit->definition, job->plan, job->run,
                          error));
    if (!edit->new_model.type)
        job->tasks.count = 0;
    for (size_t i = 0; i < job->tasks.count; i++) {
        job->tasks.items[i].model = edit->new_model;
        job->tasks.items[i].model_is_new = true;
    }
    return VB_OK;
}

static vb_status run_tasks(vb_index_job *job, const vb_model *model, vb_error *error)
{
    for (size_t i = 0; i < job->tasks.count; i++) {
        vb_segment_entry segment;
        VB_TRY(vb_index_task_run(&segment, &job->tasks.items[i], model, job->plan,
                                 &job->edit.definition, job->files, job->run, error));
        VB_TRY_ALLOC(VB_PUSH(job->files->arena, &job->edit.outputs, segment), error);
    }
    return VB_OK;
}

vb_status vb_index_job_run(vb_index_job *job, vb_error *error)
{
    VB_TRY(vb_index_job_train(job, error));
    if (job->tasks.count == 0)
        return VB_OK;
    const vb_model *model; /* all tasks have the same */
    VB_TRY(vb_model_open(&model, job->files->store, &job->tasks.items->model, &job->edit.definition,
                         error));
    vb_status status = run_tasks(job, model, error);
    vb_shared_release(model);
    return status;
}

static vb_status commit_edit(vb_commit_outcome *out, vb_arena *arena, vb_iceberg_table *table,
                             vb_change *change, vb_index_binder *binder, vb_error *error)
{
    VB_TRY_ALLOC(vb_metadata_hold(arena, table->metadata), error);
    VB_TRY(vb_new_files_of(&binder->root_files, arena, table->io, table->metadata, error));
    const vb_participant participant = {vb_index_binder_prepare, vb_index_binder_abort, binder};
    change->is_replace = true;
    change->participants = &participant;
    change->participant_count = 1;
    vb_status status = vb_commit(out, table, change, error);
    if (status == VB_OK || status == VB_COMMIT_UNKNOWN)
        vb_new_files_keep(binder->root_files);
    return status;
}

vb_status vb_index_edit_commit(vb_commit_outcome *out, vb_iceberg_table *table, const char *branch,
                               vb_index_edit *edit, vb_new_files *files, const vb_run *run,
                               vb_error *error)
{
    vb_change change;
    VB_TRY(vb_change_begin(&change, table->metadata, error));
    change.branch = branch;
    change.run = run;
    change.started_ms = files ? files->started_ms : change.started_ms;
    vb_index_binder binder = {.edits = edit, .edit_count = 1, .is_job = true};
    vb_arena arena = {0};
    vb_status status = commit_edit(out, &arena, table, &change, &binder, error);
    vb_arena_release(&arena);
    if (files && (status == VB_OK || status == VB_COMMIT_UNKNOWN))
        vb_new_files_keep(files);
    return status;
}
