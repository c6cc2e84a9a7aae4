#include "api/handle.h"
#include "api/report.h"
#include "vector/route.h"

typedef struct tally {
    int64_t covered_files;
    int64_t covered_rows;
    int64_t skipped_vectors;
    int64_t bytes;
    vb_scanned_files uncovered;
} tally;

static vb_status count_files(tally *out, vb_arena *arena, const vb_survey *survey, vb_error *error)
{
    for (size_t i = 0; i < survey->file_count; i++) {
        const char *cause = vb_survey_cause(survey, i);
        if (cause) {
            VB_TRY_ALLOC(VB_PUSH(arena, &out->uncovered, (vb_scanned_file){i, cause}), error);
            continue;
        }
        out->covered_files++;
        out->covered_rows += survey->files[i].listed->identity.rows;
        out->skipped_vectors += survey->files[i].listed->skipped;
    }
    return VB_OK;
}

static void count_segments(tally *out, const vb_survey *survey)
{
    out->bytes = (int64_t)survey->model.blob.length;
    for (size_t i = 0; i < survey->segment_count; i++) {
        const vb_segment_entry *entry = &survey->segments[i].entry;
        out->bytes += (int64_t)entry->file_list.length;
        for (size_t j = 0; j < entry->shards.count; j++)
            out->bytes += (int64_t)entry->shards.items[j].length;
    }
}

static vb_status report_index(json_t **out, vb_arena *arena, const vb_plan *plan,
                              const vb_survey_options *options, vb_error *error)
{
    vb_survey survey;
    tally counted = {0};
    vb_reasons reasons;
    VB_TRY(vb_survey_plan(&survey, arena, plan, vb_binding_at(plan->metadata, plan->snapshot),
                          options, error));
    VB_TRY(count_files(&counted, arena, &survey, error));
    count_segments(&counted, &survey);
    VB_TRY(vb_reasons_of(&reasons, arena, &counted.uncovered, error));
    json_t *lines = json_array();
    for (size_t i = 0; i < reasons.count; i++)
        lines = vb_report_push(lines, json_string(reasons.items[i]));

    const vb_vector_definition *definition = options->definition;
    *out = json_pack(
        "{ss ss so so so so so so so so so so so}", "column", definition->field->name, "metric",
        vb_metric_name(definition->metric), "dimension",
        vb_report_count((int64_t)definition->dimension), "snapshot_id",
        vb_report_snapshot_id(plan->snapshot ? plan->snapshot->id : VB_NO_SNAPSHOT),
        "index_version", vb_report_count(survey.version ? survey.version : -1), "files",
        vb_report_count((int64_t)plan->file_count), "covered_files",
        vb_report_count(counted.covered_files), "rows", vb_report_count(plan->row_count),
        "covered_rows", vb_report_count(counted.covered_rows), "skipped_vectors",
        vb_report_count(counted.skipped_vectors), "segments",
        vb_report_count((int64_t)survey.segment_count), "bytes", vb_report_count(counted.bytes),
        "reasons", lines);
    return VB_OK;
}

static vb_status report_indexes(char **json, vb_arena *arena, vb_table *table, const vb_read_at *at,
                                vb_error *error)
{
    const vb_plan *plan;
    vb_index_store store;
    vb_vector_definitions indexes;
    VB_TRY(vb_table_plan_at(&plan, arena, table, at, NULL, error));
    VB_TRY(vb_index_store_of(&store, arena, plan->io, plan->metadata, error));
    VB_TRY(vb_vector_definitions_read(&indexes, arena, &plan->metadata->properties, plan->schema,
                                      error));
    vb_vector_definitions_keep_indexed(&indexes);
    json_t *report = vb_json_own(arena, json_array());
    VB_TRY_ALLOC(report, error);
    for (size_t i = 0; i < indexes.count; i++) {
        const vb_survey_options options = {&store, &indexes.items[i], .depth = VB_SURVEY_OPEN};
        json_t *index;
        VB_TRY(report_index(&index, arena, plan, &options, error));
        VB_TRY_ALLOC(json_array_append_new(report, index) == 0, error);
    }
    return vb_report_deliver(json, json_incref(report), error);
}

vb_status vb_table_index_status(char **json, vb_table *table, const vb_read_at *at, vb_error *error)
{
    vb_arena arena = {0};
    vb_status status = report_indexes(json, &arena, table, at, error);
    vb_arena_release(&arena);
    return status;
}
