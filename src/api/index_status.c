#include "api/handle.h"
#include "api/report.h"
#include "base/clock.h"
#include "base/map.h"
#include "vector/route.h"
#include "vector/sweep.h"

typedef struct tally {
    int64_t covered_files;
    int64_t covered_rows;
    int64_t lag_ms;
    int64_t deltas;
    int64_t stale_segments;
    int64_t dead_rows;
    int64_t skipped_vectors;
    int64_t bytes;
    vb_scanned_files uncovered;
} tally;

typedef struct table_facts {
    const vb_plan *plan;
    vb_index_store store;
    int64_t *deleted_rows; /* of each file */
    int64_t unreferenced_blobs;
    int64_t unreferenced_bytes;
} table_facts;

/* If the snapshot that added it has expired, it is at least as old as any that is left. */
static int64_t age_ms(const vb_plan *plan, const vb_planned_file *file)
{
    const vb_snapshot *added = vb_metadata_snapshot(plan->metadata, file->snapshot_id);
    int64_t added_ms = (added ? added : plan->metadata->snapshots[0])->timestamp_ms;
    return vb_clock_now_ms() - VB_MAX(added_ms, 0);
}

static vb_status count_files(tally *out, vb_arena *arena, const table_facts *facts,
                             const vb_survey *survey, vb_error *error)
{
    for (size_t i = 0; i < survey->file_count; i++) {
        const char *cause = vb_survey_cause(survey, i);
        if (cause) {
            out->lag_ms = VB_MAX(out->lag_ms, age_ms(facts->plan, &facts->plan->files[i]));
            VB_TRY_ALLOC(VB_PUSH(arena, &out->uncovered, (vb_scanned_file){i, cause}), error);
            continue;
        }
        out->covered_files++;
        out->covered_rows += survey->files[i].listed->identity.rows;
        out->skipped_vectors += survey->files[i].listed->skipped;
        out->dead_rows += facts->deleted_rows[i];
    }
    return VB_OK;
}

static vb_status count_segments(tally *out, vb_arena *arena, const vb_survey *survey,
                                vb_error *error)
{
    vb_map partitions = {0};
    out->bytes = (int64_t)survey->model.blob.length;
    for (size_t i = 0; i < survey->segment_count; i++) {
        const vb_segment_entry *entry = &survey->segments[i].entry;
        VB_TRY_ALLOC(vb_map_entry_for(&partitions, arena,
                                      vb_bytes_of_text(entry->partition ? entry->partition : "")),
                     error);
        out->stale_segments += entry->stale != NULL;
        out->dead_rows += entry->rows - entry->served_rows;
        out->bytes += (int64_t)entry->file_list.length;
        for (size_t j = 0; j < entry->shards.count; j++)
            out->bytes += (int64_t)entry->shards.items[j].length;
    }
    out->deltas = (int64_t)(survey->segment_count - partitions.entries.count);
    return VB_OK;
}

static vb_status report_index(json_t *report, vb_arena *arena, const table_facts *facts,
                              const vb_vector_definition *definition, vb_error *error)
{
    const vb_plan *plan = facts->plan;
    const vb_survey_options options = {&facts->store, definition, .depth = VB_SURVEY_OPEN};
    vb_survey survey;
    tally counted = {0};
    vb_reasons reasons;
    VB_TRY(vb_survey_plan(&survey, arena, plan, vb_binding_at(plan->metadata, plan->snapshot),
                          &options, error));
    VB_TRY(count_files(&counted, arena, facts, &survey, error));
    VB_TRY(count_segments(&counted, arena, &survey, error));
    VB_TRY(vb_reasons_of(&reasons, arena, &counted.uncovered, error));

    const struct {
        const char *name;
        int64_t count;
    } counts[] = {
        {"dimension", (int64_t)definition->dimension},
        {"index_version", survey.version ? survey.version : -1},
        {"files", (int64_t)plan->file_count},
        {"covered_files", counted.covered_files},
        {"rows", plan->row_count},
        {"covered_rows", counted.covered_rows},
        {"lag_seconds", counted.lag_ms / 1000},
        {"segments", (int64_t)survey.segment_count},
        {"deltas", counted.deltas},
        {"stale_segments", counted.stale_segments},
        {"dead_rows", counted.dead_rows},
        {"skipped_vectors", counted.skipped_vectors},
        {"bytes", counted.bytes},
        {"unreferenced_blobs", facts->unreferenced_blobs},
        {"unreferenced_bytes", facts->unreferenced_bytes},
    };
    json_t *index =
        json_pack("{ss ss so}", "column", definition->field->name, "metric",
                  vb_metric_name(definition->metric), "snapshot_id",
                  vb_report_snapshot_id(plan->snapshot ? plan->snapshot->id : VB_NO_SNAPSHOT));
    VB_TRY_ALLOC(json_array_append_new(report, index) == 0, error);
    for (size_t i = 0; i < VB_COUNT(counts); i++)
        VB_TRY_ALLOC(json_object_set_new(index, counts[i].name, vb_report_count(counts[i].count)) ==
                         0,
                     error);
    VB_TRY_ALLOC(
        json_object_set_new(index, "reasons", vb_json_texts(reasons.items, reasons.count)) == 0,
        error);
    return VB_OK;
}

static vb_status count_deleted_rows(table_facts *facts, vb_arena *arena, vb_error *error)
{
    const vb_plan *plan = facts->plan;
    facts->deleted_rows = VB_NEW_ARRAY(arena, int64_t, plan->file_count);
    VB_TRY_ALLOC(facts->deleted_rows, error);
    for (size_t i = 0; i < plan->file_count; i++) {
        vb_selection live;
        VB_TRY(vb_select_rows(&live, arena, plan, &plan->files[i], NULL, error));
        facts->deleted_rows[i] = plan->files[i].data->record_count - live.count;
    }
    return VB_OK;
}

/* A status is wanted most when something is wrong, so it says "unknown" rather than fail. */
static vb_status count_garbage(table_facts *facts, vb_arena *arena, vb_error *error)
{
    vb_index_files garbage = {0};
    vb_status status =
        vb_index_garbage(&garbage, arena, facts->plan->io, facts->plan->metadata, error);
    facts->unreferenced_blobs = status == VB_OK ? (int64_t)garbage.count : -1;
    facts->unreferenced_bytes = status == VB_OK ? 0 : -1;
    for (size_t i = 0; status == VB_OK && i < garbage.count; i++)
        facts->unreferenced_bytes += (int64_t)garbage.items[i].size;
    return vb_failure_is_fatal(status) ? status : VB_OK;
}

static vb_status report_indexes(char **json, vb_arena *arena, vb_table *table, const vb_read_at *at,
                                vb_error *error)
{
    table_facts facts = {0};
    vb_vector_definitions indexes;
    VB_TRY(vb_table_plan_at(&facts.plan, arena, table, at, NULL, error));
    const vb_plan *plan = facts.plan;
    VB_TRY(vb_vector_definitions_read(&indexes, arena, &plan->metadata->properties, plan->schema,
                                      error));
    vb_vector_definitions_keep_indexed(&indexes);
    if (indexes.count) {
        VB_TRY(vb_index_store_of(&facts.store, arena, plan->io, plan->metadata, error));
        VB_TRY(count_deleted_rows(&facts, arena, error));
        VB_TRY(count_garbage(&facts, arena, error));
    }
    json_t *report = vb_json_own(arena, json_array());
    VB_TRY_ALLOC(report, error);
    for (size_t i = 0; i < indexes.count; i++)
        VB_TRY(report_index(report, arena, &facts, &indexes.items[i], error));
    return vb_report_deliver(json, json_incref(report), error);
}

vb_status vb_table_index_status(char **json, vb_table *table, const vb_read_at *at, vb_error *error)
{
    vb_arena arena = {0};
    vb_status status = report_indexes(json, &arena, table, at, error);
    vb_arena_release(&arena);
    return status;
}
