#include "api/job_kinds.h"
#include "api/report.h"
#include "base/checksum.h"
#include "base/clock.h"

enum {
    JOB_FORMAT = 1,
};

static const vb_run default_run;

static vb_status text_of(json_t **out, vb_arena *arena, const json_t *json, vb_error *error)
{
    vb_buffer text = {0};
    VB_TRY_ALLOC(json, error);
    vb_json_write(&text, json);
    *out = vb_json_own(arena, vb_report_text(&text));
    VB_TRY_ALLOC(*out, error);
    return VB_OK;
}

/* Tasks and results carry the hash of their job, so that those of two jobs cannot be mixed up. */
static json_int_t hash_of(const char *job)
{
    return (json_int_t)(vb_hash(vb_bytes_of_text(job)) >> 1);
}

static json_t *wrap(const char *job, size_t number, const char *name, json_t *content)
{
    return json_pack("{sI sI sO}", "job", hash_of(job), "number", (json_int_t)number, name,
                     content);
}

static vb_status unwrap(json_t **content, size_t *number, vb_arena *arena, const char *job,
                        const char *name, const char *text, vb_error *error)
{
    json_t *json;
    json_int_t hash;
    json_int_t stored_number;
    if (vb_json_parse(&json, arena, vb_bytes_of_text(text ? text : ""), error) != VB_OK ||
        vb_json_unpack(json, error, "{sI sI so}", "job", &hash, "number", &stored_number, name,
                       content) != VB_OK ||
        hash != hash_of(job))
        return VB_FAIL(error, VB_INVALID_INPUT, "a %s is not one of this job", name);
    *number = (size_t)stored_number;
    return VB_OK;
}

static vb_status write_plan(char **plan, const vb_job_context *job, const char *kind,
                            const json_t *tasks, vb_error *error)
{
    vb_arena *arena = job->arena;
    json_t *job_text = json_null();
    json_t *task_texts = vb_json_own(arena, json_array());
    VB_TRY_ALLOC(task_texts, error);
    if (job->details) {
        const vb_snapshot *snapshot = job->plan->snapshot;
        json_t *envelope = vb_json_new(
            "{si ss ss sI si ss* sI sI sO}", "format", JOB_FORMAT, "kind", kind, "table-uuid",
            job->plan->metadata->uuid, "snapshot-id",
            (json_int_t)(snapshot ? snapshot->id : VB_NO_SNAPSHOT), "schema-id",
            job->plan->schema->id, "branch", job->branch, "started-ms", (json_int_t)job->started_ms,
            "tasks", (json_int_t)json_array_size(tasks), "details", job->details);
        VB_TRY(text_of(&job_text, arena, vb_json_own(arena, envelope), error));
    }
    for (size_t i = 0; job->details && i < json_array_size(tasks); i++) {
        json_t *task = wrap(json_string_value(job_text), i, "task", json_array_get(tasks, i));
        VB_TRY(text_of(&task, arena, vb_json_own(arena, task), error));
        VB_TRY_ALLOC(json_array_append(task_texts, task) == 0, error);
    }
    return vb_report_deliver(plan, json_pack("{sO sO}", "job", job_text, "tasks", task_texts),
                             error);
}

static vb_status plan_job(char **plan, vb_job_context *job, const vb_job_options *options,
                          vb_error *error)
{
    const vb_job_functions *kind =
        options->kind == VB_JOB_COMPACT ? &vb_compaction_job_functions : &vb_index_job_functions;
    if (options->kind == VB_JOB_CREATE_INDEX && options->branch)
        return VB_FAIL(error, VB_INVALID_INPUT, "an index is created on main, for all branches");
    vb_table_begin_write(job->table);
    vb_status status =
        vb_table_plan_latest(&job->plan, job->arena, job->table, job->branch, job->run, error);
    vb_table_end_write(job->table);
    VB_TRY(status);
    json_t *tasks = vb_json_own(job->arena, json_array());
    VB_TRY_ALLOC(tasks, error);
    VB_TRY(kind->plan(tasks, job, options, error));
    return write_plan(plan, job, kind->name, tasks, error);
}

static vb_status finish(vb_arena *arena, const vb_table *table, vb_status status, vb_error *error)
{
    vb_arena_release(arena);
    return status == VB_OK ? VB_OK : VB_FAIL_AT(error, "%s", vb_table_name(table));
}

vb_status vb_table_plan_job(char **plan, vb_table *table, const vb_job_options *options,
                            vb_error *error)
{
    VB_TRY(vb_table_check_whole(table, error));
    vb_arena arena = {0};
    vb_job_context job = {&arena, table, .branch = options->branch, .started_ms = vb_clock_now_ms(),
                          .run = &options->index.run};
    return finish(&arena, table, plan_job(plan, &job, options, error), error);
}

typedef struct open_job {
    vb_job_context context;
    const vb_job_functions *kind;
    size_t task_count;
} open_job;

static vb_status plan_again(vb_job_context *job, const char *uuid, int64_t snapshot_id,
                            int32_t schema_id, vb_error *error)
{
    vb_table_state state;
    VB_TRY(vb_table_pin_in(&state, job->arena, job->table, NULL, error));
    if (strcmp(uuid, state.metadata->uuid) != 0)
        return VB_FAIL(error, VB_INVALID_INPUT, "the job is for another table");
    state.snapshot = vb_metadata_snapshot(state.metadata, snapshot_id);
    state.schema = vb_metadata_schema(state.metadata, schema_id);
    if (!state.schema || (!state.snapshot && snapshot_id != VB_NO_SNAPSHOT))
        return VB_FAIL(error, VB_CONFLICT,
                       "the job's snapshot has expired, or this handle is from before it");
    return vb_table_plan_in(&job->plan, job->arena, job->table, &state, job->run, error);
}

static vb_status read_job(open_job *out, const char *text, vb_error *error)
{
    vb_job_context *job = &out->context;
    json_t *json;
    int format;
    const char *kind;
    const char *uuid;
    json_int_t snapshot_id;
    int schema_id;
    json_int_t started_ms;
    json_int_t tasks;
    if (vb_json_parse(&json, job->arena, vb_bytes_of_text(text ? text : ""), error) != VB_OK ||
        vb_json_unpack(json, error, "{si ss ss sI si s?s sI sI so}", "format", &format, "kind",
                       &kind, "table-uuid", &uuid, "snapshot-id", &snapshot_id, "schema-id",
                       &schema_id, "branch", &job->branch, "started-ms", &started_ms, "tasks",
                       &tasks, "details", &job->details) != VB_OK ||
        format != JOB_FORMAT)
        return VB_FAIL(error, VB_INVALID_INPUT, "that is not a job that this version has planned");
    out->kind = strcmp(kind, vb_compaction_job_functions.name) == 0 ? &vb_compaction_job_functions
                                                                    : &vb_index_job_functions;
    out->task_count = (size_t)tasks;
    job->started_ms = started_ms;
    return plan_again(job, uuid, snapshot_id, schema_id, error);
}

static vb_status run_task(char **result, open_job *job, const char *job_text, const char *task_text,
                          vb_error *error)
{
    json_t *task;
    json_t *done;
    size_t number;
    VB_TRY(read_job(job, job_text, error));
    VB_TRY(unwrap(&task, &number, job->context.arena, job_text, "task", task_text, error));
    VB_TRY(job->kind->run(&done, &job->context, task, error));
    return vb_report_deliver(result, wrap(job_text, number, "result", done), error);
}

vb_status vb_table_run_task(char **result, vb_table *table, const char *job, const char *task,
                            const vb_run *run, vb_error *error)
{
    VB_TRY(vb_table_check_whole(table, error));
    vb_arena arena = {0};
    open_job opened = {.context = {&arena, table, .run = run ? run : &default_run}};
    return finish(&arena, table, run_task(result, &opened, job, task, error), error);
}

static vb_status read_results(json_t **out, const open_job *job, const char *job_text,
                              vb_names results, vb_error *error)
{
    vb_arena *arena = job->context.arena;
    if (results.count != job->task_count)
        return VB_FAIL(error, VB_INVALID_INPUT, "the job has %zu tasks, but there are %zu results",
                       job->task_count, results.count);
    json_t **in_order = VB_NEW_ARRAY(arena, json_t *, results.count);
    *out = vb_json_own(arena, json_array());
    VB_TRY_ALLOC(in_order && *out, error);
    for (size_t i = 0; i < results.count; i++) {
        json_t *result;
        size_t number;
        VB_TRY(unwrap(&result, &number, arena, job_text, "result", results.items[i], error));
        if (number >= results.count || in_order[number])
            return VB_FAIL(error, VB_INVALID_INPUT, "task %zu has more than one result", number);
        in_order[number] = result;
    }
    for (size_t i = 0; i < results.count; i++)
        VB_TRY_ALLOC(json_array_append(*out, in_order[i]) == 0, error);
    return VB_OK;
}

static vb_status commit_job(vb_commit_result *out, open_job *job, const char *job_text,
                            vb_names results, vb_error *error)
{
    vb_table *table = job->context.table;
    json_t *in_order;
    VB_TRY(vb_table_refresh(table, error));
    VB_TRY(read_job(job, job_text, error));
    VB_TRY(read_results(&in_order, job, job_text, results, error));
    vb_commit_outcome outcome;
    vb_table_begin_write(table);
    vb_status status = job->kind->commit(&outcome, &job->context, in_order, error);
    vb_table_end_write(table);
    if (status == VB_OK && out)
        *out = vb_report_upkeep(&outcome);
    return status;
}

vb_status vb_table_commit_job(vb_commit_result *out, vb_table *table, const char *job,
                              vb_names results, const vb_run *run, vb_error *error)
{
    VB_TRY(vb_table_check_whole(table, error));
    vb_arena arena = {0};
    open_job opened = {.context = {&arena, table, .run = run ? run : &default_run}};
    return finish(&arena, table, commit_job(out, &opened, job, results, error), error);
}
